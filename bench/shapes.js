// The jobs that the suites share. An `add` is (fn, index) => Promise.

export const LANES = 10;
export const instant = async () => 1;
export const addTo = (queue) => (fn) => queue.add(fn);
export const range = (length) => Array.from({ length }, (_, i) => i);

/** A well-spread number for each index, the same in every process. */
export const scatter = (i) => Math.imul(i ^ (i >>> 7), 2654435761) >>> 8;

export async function inWaves(add, tasks, wave) {
  for (let added = 0; added < tasks; ) {
    const promises = [];
    for (let i = 0; i < wave && added < tasks; i++) promises.push(add(instant, added++));
    await Promise.all(promises);
  }
}

export async function oneAtATime(add, tasks) {
  for (let i = 0; i < tasks; i++) await add(instant, i);
}
