import './page.js';

globalThis.found.then(postMessage, (error) => postMessage(error.message));
