/** @type {(selector: string, within?: ParentNode) => HTMLElement} */
export function find(selector, within = document) {
  const element = within.querySelector(selector);
  if (!element) throw new Error(`The page has no ${selector}`);
  return /** @type {HTMLElement} */ (element);
}

export const findInput = (/** @type {string} */ selector) => /** @type {HTMLInputElement} */ (find(selector));

/** @type {(selector: string, listener: () => unknown) => void} */
export const onClick = (selector, listener) => find(selector).addEventListener('click', listener);

/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: Partial<HTMLElementTagNameMap[Tag]>) => HTMLElementTagNameMap[Tag]} */
export const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** Copies the element inside a template. */
export function instantiate(/** @type {string} */ selector) {
  const { content } = /** @type {HTMLTemplateElement} */ (find(selector));
  return /** @type {HTMLElement} */ (document.importNode(content.children[0], true));
}

/**
 * Leaves equal text alone, so that a selection survives and a screen reader does not repeat itself.
 * @type {(element: HTMLElement, text: string) => void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Returns a function that asks for `paint` at the next frame, once however often it is called. */
export function oncePerFrame(/** @type {() => void} */ paint) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      paint();
    });
  };
}

/** @type {(blob: Blob, name: string) => void} */
export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  create('a', { href, download: name }).click();
  // Some browsers read the URL only once the visitor has agreed to the download.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
