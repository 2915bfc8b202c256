// Deno changes some globals when it loads its first CommonJS file. This file is there to be the first.
