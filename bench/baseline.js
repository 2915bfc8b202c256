// Imported first, this has a process take golanes from the built checkout that BASELINE names.
import { register } from 'node:module';
import { pathToFileURL } from 'node:url';
import { isMainThread } from 'node:worker_threads';

const parentURL = pathToFileURL(`${process.env.BASELINE}/package.json`).href;

export const resolve = (name, context, next) =>
  next(name, /^golanes\b/.test(name) ? { ...context, parentURL } : context);

if (isMainThread) register(import.meta.url);
