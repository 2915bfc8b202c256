export { svg } from './svg.js';
export { table } from './table.js';
