// Builds elements. A string always becomes a text node, so a name from a profile is never markup.

import { printable } from "#web/words";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | ((event: any) => void)>} [attributes] A string is the class.
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value) element.setAttribute(name, printable(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {HTMLElement} T
 * @param {T} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(typeof child === "string" ? printable(child) : child);
  return element;
}

/**
 * Wraps `work` so that it runs again only when its arguments change.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} work
 * @returns {(...given: Arguments) => Result}
 */
export function remembered(work) {
  /** @type {{given: Arguments, result: Result} | undefined} */
  let last;
  return (...given) => {
    if (!last?.given.every((value, index) => Object.is(value, given[index]))) last = { given, result: work(...given) };
    return last.result;
  };
}

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
