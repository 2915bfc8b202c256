import '../browser/app.js';

globalThis.found.then(postMessage, (error) => postMessage(error.message));
