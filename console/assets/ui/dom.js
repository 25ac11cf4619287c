// DOM construction. All elements are created here, and no string is ever parsed as markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * Replaces the children of `element`, flattening arrays and skipping falsy values other than 0.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function setChildren(element, ...children) {
  const visibleChildren = /** @type {unknown[]} */ (children).flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...visibleChildren.map((child) => (child instanceof Node ? child : String(child))));
  return element;
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function initializeElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  return setChildren(element, children);
}

/**
 * Creates an HTML element, in the hyperscript convention.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes A function value, such as `onclick`, becomes an event listener.
 * @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => initializeElement(document.createElement(tag), attributes, children);

/**
 * The SVG counterpart of `h`.
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  initializeElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Wraps user-supplied text in <bdi>, so that right-to-left text cannot reorder adjacent content.
 * @param {string} text
 */
export const isolateText = (text) => h("bdi", {}, text);
