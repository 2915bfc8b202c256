// 'auto' against fixed limits, on real work. An argument picks one part: wide, narrow or png.
import { compareCalls } from '../auto/http.js';
import { compareConversions } from '../auto/png.js';

const parts = {
  wide: () =>
    compareCalls(
      { workers: 100, latency: 16, timeout: 500, calls: 100_000 },
      { serial: 100, unbounded: 4000, sweep: 10_000 },
      [100, 120, 150, 200],
    ),
  narrow: () =>
    compareCalls(
      { workers: 4, latency: 16, timeout: 64, calls: 1200 },
      { serial: 100, unbounded: 1200, sweep: 250 },
      [4, 5, 8],
    ),
  png: compareConversions,
};

for (const [name, run] of Object.entries(parts)) {
  if (!name.includes(process.argv[2] ?? '')) continue;
  run();
  console.log();
}
