// Builds elements. Text only ever becomes a text node, so names stay text.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {string} className @param {...Child} children
 */
export function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter(child => child !== false && child !== undefined));
}

/** @param {string} id */
export function byID(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {string} className @param {() => void} action @param {...Child} children */
export function button(className, action, ...children) {
  const element = el("button", className, ...children);
  element.addEventListener("click", action);
  return element;
}

/** A name from the program, which may be cut short where it stands. @param {string} text */
export function code(text) {
  const element = el("code", "", text);
  element.title = text;
  return element;
}

/** Leaves the page's layout alone if nothing has changed. @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Appends the first few items, and a button that appends more.
 * @template T
 * @param {Element} list @param {T[]} items @param {number} few @param {(item: T) => Element} make
 * @returns {HTMLElement} the button, for the caller to place
 */
export function appendSome(list, items, few, make) {
  let shown = 0;
  const more = button("more", () => show(Math.max(shown, 10)));
  /** @param {number} count */
  function show(count) {
    list.append(...items.slice(shown, shown += count).map(make));
    more.textContent = `Show more (${items.length - shown} left)`;
    more.hidden = shown >= items.length;
  }
  show(few);
  return more;
}
