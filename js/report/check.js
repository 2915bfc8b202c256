import { misuse } from '../checks.js';

/** @param {readonly import('../api.js').AttemptRecord[]} timeline */
export function checkTimeline(timeline) {
  if (!Array.isArray(timeline) || !timeline.every((record) => Number.isInteger(record?.lane) && record.lane >= 0)) {
    throw misuse(TypeError, 'timeline', timeline, 'the array of records that scheduler.timeline() returns');
  }
}
