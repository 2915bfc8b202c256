import { globalsChangedBy } from '../globals.js';

/** Starts the other Go program before or after golanes, then calls it from tasks. */
export async function beside(loadGolanes, otherBytes, otherFirst) {
  async function startOther() {
    await import('./wasm_exec.js');
    const go = new globalThis.Go();
    go.run((await WebAssembly.instantiate(otherBytes, go.importObject)).instance);
  }

  if (otherFirst) await startOther();
  let scheduler;
  const changed = await globalsChangedBy(async () => {
    scheduler = new (await loadGolanes()).Scheduler();
    await scheduler.add(() => {}, { timeout: 60_000 });
  });
  if (!otherFirst) await startOther();
  return { changed, doubled: await scheduler.map([1, 2, 3], (n) => globalThis.double(n)) };
}
