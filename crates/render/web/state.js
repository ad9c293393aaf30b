// What the user is looking at. It lives in the URL's fragment, so a link shows the same and Back undoes a step.

const DEFAULTS = {
  view: "",
  metric: "",
  process: "",
  thread: "",
  /** The range, in nanoseconds. `until` is the first moment left out. */
  since: "",
  until: "",
  search: "",
  /** The row of the selected function. */
  fn: "",
  /** Where it was selected: the address of its node in the call tree, and its line in the source. */
  node: "",
  line: "",
  /** `up` for trees that start at the running function. */
  calls: "",
  /** `bottom` for a flame graph that grows upwards. */
  root: "",
  colour: "",
  /** The address of the box that the flame graph is zoomed to, and the same for the differential one. */
  zoom: "",
  changed: "",
  /** The index of the listing that is open. */
  code: "",
  /** A column's key, after a `-` to reverse its usual order. */
  sort: "",
};

/** @typedef {typeof DEFAULTS} State */

/** @param {string} start The fragment that stands for none. @returns {State} */
export function readState(start) {
  const given = new URLSearchParams(location.hash.slice(1) || start);
  const entries = Object.keys(DEFAULTS).map((key) => [key, given.get(key) ?? ""]);
  return /** @type {State} */ (Object.fromEntries(entries));
}

/** @param {State} state @param {boolean} isStep Whether Back should return to the state before. */
export function writeState(state, isStep) {
  const fragment = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
  if (fragment === location.hash) return;
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", fragment);
  } catch {
    // A sandboxed preview has no history, and Safari limits how often it changes. The view works without it.
  }
}

/** A number from the fragment, which anyone may have edited. @param {string} text */
export const numberIn = (text) => (text !== "" && Number.isFinite(Number(text)) ? Number(text) : undefined);
