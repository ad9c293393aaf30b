// Which names the user's text matches. The script of a flame graph SVG includes this module.

/** `rows` has a 1 for each name that matches. @typedef {{rows: Uint8Array, count: number}} Matches */
/** It has no matches if they are not known. @typedef {{matches?: Matches, remark: string}} Outcome */

const PATIENCE_MS = 3000;
const TOO_SLOW = "this pattern takes too long; avoid a repeat in a repeat, as in (a+)*";

/** @type {Worker | undefined} */
let worker;
let timer = 0;

/** A worker gets this function's source, so it may use nothing outside itself. @param {string[]} names @param {RegExp} pattern */
function matchAll(names, pattern) {
  const rows = Uint8Array.from(names, (name) => Number(pattern.test(name)));
  return { rows, count: rows.reduce((sum, matches) => sum + matches, 0) };
}

/**
 * A text with no capital matches either case. It is a regular expression, unless it is none, or was pasted from a name
 * that has such signs as brackets.
 * @param {string[]} names @param {string} text
 */
function patternOf(names, text) {
  const flags = /\p{Lu}/u.test(text.replace(/\\./g, "")) ? "" : "i";
  const plain = { pattern: new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags), isPlain: true };
  if (/[()[\]{}*+?\\]|\$./.test(text) && names.some((name) => plain.pattern.test(name))) return plain;
  try {
    return { pattern: new RegExp(text, flags), isPlain: false };
  } catch {
    return plain;
  }
}

/** Whether it repeats a group, or has several repeats. Backtracking can then take years. @param {string} text */
function mayRunAway(text) {
  const signs = text.replace(/\\./g, "a");
  return /\)[*+{]/.test(signs) || signs.split(/[*+?{]/).length > 2;
}

/**
 * Only a worker can be stopped in the middle of a match.
 * @param {string[]} names @param {RegExp} pattern @param {(outcome: Outcome) => void} answer
 */
function matchInWorker(names, pattern, answer) {
  const source = `onmessage = ({ data }) => postMessage((${matchAll})(...data));`;
  worker = new Worker(trusted.createScriptURL(`data:text/javascript,${encodeURIComponent(source)}`));
  /** @param {Outcome} outcome */
  function end(outcome) {
    stopWorker();
    answer(outcome);
  }
  worker.onmessage = ({ data }) => end({ matches: data, remark: "" });
  worker.postMessage([names, pattern]);
  timer = setTimeout(() => end({ remark: TOO_SLOW }), PATIENCE_MS);
}

function stopWorker() {
  worker?.terminate();
  clearTimeout(timer);
}

const policy = { createScriptURL: (/** @type {string} */ url) => url };
/** The report's security policy asks that a script's address be vouched for. @type {typeof policy} */
const trusted = Reflect.get(globalThis, "trustedTypes")?.createPolicy("search", policy) ?? policy;

/**
 * Ends any earlier search.
 * @param {string[]} names @param {string} text
 * @param {(outcome: Outcome) => void} later Gets the outcome, if it cannot be given at once.
 * @returns {Outcome}
 */
export function search(names, text, later) {
  stopWorker();
  if (!text) return { remark: "" };
  const { pattern, isPlain } = patternOf(names, text);
  if (isPlain || !mayRunAway(text))
    return { matches: matchAll(names, pattern), remark: isPlain ? "as plain text" : "" };
  matchInWorker(names, pattern, later);
  return { remark: "searching…" };
}
