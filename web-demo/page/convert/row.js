import { create, find, instantiate, setText } from '../dom.js';
import { size, sizeChange } from '../format.js';

/** One file's line in the list. */
export class Row {
  element = instantiate('#file');
  #bytes;

  /** @param {File} file */
  constructor(file) {
    this.#bytes = file.size;
    setText(find('.name', this.element), file.name);
    this.#show('queued', `${size(file.size)}, queued`);
  }

  running(/** @type {number} */ lane) {
    this.#show('running', `${size(this.#bytes)}, running on lane ${lane}`);
  }

  /** @param {{ name: string, blob: Blob, url: string }} output */
  converted({ name, blob, url }) {
    this.#show('ok', sizeChange(this.#bytes, blob.size));
    find('.thumbnail', this.element).append(create('img', { loading: 'lazy', decoding: 'async', alt: '', src: url }));
    this.element.append(create('a', { href: url, download: name, text: 'Download', ariaLabel: `Download ${name}` }));
  }

  failed(/** @type {Error} */ error) {
    this.#show('error', error.message);
    // At the top, where a long list cannot hide it.
    this.element.parentElement?.prepend(this.element);
  }

  /** @type {(state: string, detail: string) => void} */
  #show(state, detail) {
    this.element.dataset.state = state;
    setText(find('.detail', this.element), detail);
  }
}
