// Builds elements. Every string becomes a text node or an attribute's value, and none is parsed as markup.

// Controls, marks that reorder or hide text, and lone surrogates. Tabs and line ends stay as they are.
const INVISIBLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ud800-\udfff]/gu;

/** @param {string} text */
export function visible(text) {
  return text.replace(INVISIBLE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** @param {Element} parent @param {Child[]} children */
export function append(parent, ...children) {
  for (const child of children) {
    if (Array.isArray(child)) for (const item of child) append(parent, item);
    else if (child instanceof Node) parent.append(child);
    else if (child || child === 0) parent.append(visible(String(child)));
  }
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren();
  append(parent, children);
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fills an element only if the data differs from last time, so that a refresh disturbs no selection or focus.
 * @param {Element} element @param {unknown} data @param {() => Child} render
 */
export function update(element, data, render) {
  const state = JSON.stringify(data);
  if (shown.get(element) === state) return;
  shown.set(element, state);
  const focused = element.contains(document.activeElement) && document.activeElement?.id;
  fill(element, render());
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * A function is a listener for the event of that name, and a name that starts with "--" is a CSS property.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === false || value == null) continue;
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  append(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag @param {Attributes} attributes @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
