import { Scheduler } from 'golanes';

export function create() {
  const scheduler = new Scheduler(10);
  return (fn) => scheduler.add(fn);
}
