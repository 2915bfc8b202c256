import pLimit from 'p-limit';

export function create() {
  const limit = pLimit(10);
  return (fn) => limit(fn);
}
