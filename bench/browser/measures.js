// Runs in the page. Each measure takes a library's `add`, and resolves with the nanoseconds that a task cost.
const TASKS = 200_000;
const instant = async () => {};

async function inWaves(add, size) {
  for (let done = 0; done < TASKS; done += size) await Promise.all(Array.from({ length: size }, () => add(instant)));
}

const WORK = {
  atOnce: (add) => inWaves(add, TASKS),
  waves: (add) => inWaves(add, 1000),
  async oneAtATime(add) {
    for (let done = 0; done < TASKS; done++) await add(instant);
  },
};

/** The second of two runs, each on a new queue: the first warms the compilers up. */
export async function costPerTask(library, work) {
  const { create } = await import(library);
  await WORK[work](create());
  const start = performance.now();
  await WORK[work](create());
  return ((performance.now() - start) * 1e6) / TASKS;
}

/** Milliseconds from asking for the library until its first task starts. */
export async function firstTask(library) {
  const start = performance.now();
  const { create } = await import(library);
  return create()(() => performance.now() - start);
}
