// The tests that a user might write. `timers` is Jest's `jest` or Vitest's `vi`, and `load` resolves with golanes.
const { readFileSync } = require('node:fs');

module.exports = (timers, load) => {
  afterEach(() => timers.useRealTimers());

  test('the first task runs when timers were faked before golanes loaded', async () => {
    timers.useFakeTimers();
    const { Scheduler } = await load();
    const task = timers.fn();
    new Scheduler().add(task);
    await timers.advanceTimersByTimeAsync(0);
    expect(task).toHaveBeenCalledTimes(1);
  });

  test('with real timers, a task times out and the event loop gets its turns', async () => {
    const { Scheduler } = await load();
    const scheduler = new Scheduler();
    const untilAborted = ({ signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve));
    await expect(scheduler.add(untilAborted, { timeout: 1 })).rejects.toMatchObject({ name: 'TimeoutError' });
    const timer = timers.fn();
    setTimeout(timer);
    for (let i = 0; i < 1e6 && timer.mock.calls.length === 0; i++) await scheduler.add(() => {});
    expect(timer).toHaveBeenCalled();
  }, 120_000);

  test('tasks run while the fake clock stands still', async () => {
    const { Scheduler } = await load();
    timers.useFakeTimers();
    const numbers = Array.from({ length: 5000 }, (_, i) => i);
    expect(await new Scheduler(1).map(numbers, async (n) => n)).toEqual(numbers);
    expect(timers.getTimerCount()).toBe(0);
  }, 120_000);

  test('tasks of 1000, 500, 300 and 400 fake ms end in the order 2 3 1 4', async () => {
    const { Scheduler } = await load();
    timers.useFakeTimers();
    const scheduler = new Scheduler(2);
    const order = [];
    scheduler.each([1000, 500, 300, 400], async (ms, index) => {
      await new Promise((resolve) => setTimeout(resolve, ms));
      order.push(index + 1);
    });
    await timers.advanceTimersByTimeAsync(1200);
    expect(order).toEqual([2, 3, 1, 4]);
    expect(scheduler.lanes()).toEqual([[0], [1, 2, 3]]);
  });

  test('a timeout follows the fake clock', async () => {
    const { Scheduler } = await load();
    timers.useFakeTimers();
    const failed = timers.fn();
    new Scheduler({ timeout: 60_000, grace: Infinity }).add(() => new Promise(() => {})).catch(failed);
    await timers.advanceTimersByTimeAsync(59_999);
    expect(failed).not.toHaveBeenCalled();
    await timers.advanceTimersByTimeAsync(1);
    expect(failed.mock.calls).toMatchObject([[{ name: 'TimeoutError' }]]);
  });

  test('a rate follows the fake clock', async () => {
    const { Scheduler } = await load();
    timers.useFakeTimers();
    const begin = performance.now();
    const scheduler = new Scheduler({ rate: { limit: 2, interval: 60_000 } });
    const starts = scheduler.map([0, 1, 2, 3, 4], () => performance.now() - begin);
    await timers.runAllTimersAsync();
    expect(await starts).toEqual([0, 0, 60_000, 60_000, 120_000]);
  });

  test("a retry waits on the fake clock for the service's delay", async () => {
    const { OverloadError, Scheduler } = await load();
    timers.useFakeTimers();
    const begin = performance.now();
    const task = timers.fn(() => performance.now() - begin);
    task.mockRejectedValueOnce(new OverloadError('busy', { retryAfterMs: 30_000 }));
    const result = new Scheduler({ retry: 1 }).add(task);
    await timers.runAllTimersAsync();
    expect(await result).toBe(30_000);
  });

  test("it takes this environment's own signals, bytes and URLs", async () => {
    const { init, Scheduler } = await load();
    const controller = new AbortController();
    const aborted = new Scheduler().add(() => {}, { signal: controller.signal });
    controller.abort('enough');
    await expect(aborted).rejects.toBe('enough');
    const bytes = readFileSync('node_modules/golanes/dist/golanes.wasm');
    for (const source of [bytes, new Uint8Array(bytes).buffer, new URL('file:///golanes.wasm')]) {
      await expect(init(source)).resolves.toBeUndefined();
    }
  });
};
