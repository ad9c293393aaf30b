// Which functions the user's pattern matches.

/** @typedef {{rows: Uint8Array, count: number, isLiteral: boolean}} Matches */

/**
 * A pattern with no capital matches either case. One that is no regular expression, as while it is being typed, is
 * looked for as it stands.
 * @param {string[]} names
 * @param {string} text
 * @returns {Matches | undefined}
 */
export function search(names, text) {
  if (!text) return undefined;
  const flags = /\p{Lu}/u.test(text.replace(/\\./g, "")) ? "" : "i";
  let [pattern, isLiteral] = [/$^/, false];
  try {
    pattern = new RegExp(text, flags);
  } catch {
    [pattern, isLiteral] = [new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags), true];
  }
  const rows = Uint8Array.from(names, (name) => Number(pattern.test(name)));
  return { rows, count: rows.reduce((sum, matches) => sum + matches, 0), isLiteral };
}
