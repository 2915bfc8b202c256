globalThis.found = new Promise((resolve) => {
  new Worker(new URL('./worker.js', import.meta.url), { type: 'module' }).onmessage = ({ data }) => resolve(data);
});
