// The ways to colour a flame graph. Each frame's colour comes from Rust, as in `flame`.

/** @import { Paint, Swatch } from "#web/model/data" */
/** @import { Report } from "#web/model/report" */
/** @import { Slice } from "#web/model/slice" */

/**
 * @typedef {object} Colouring
 * @property {Paint[]} paints
 * @property {(stack: number) => number} keyOf An index into `paints`.
 * @property {Swatch[]} legend The paints that the slice uses.
 */

/** Those that the data supports. @param {Report} report */
export function colouringsOf({ answers: { palette } }) {
  /** @type {[string, string][]} */
  const options = [["", "Activity"]];
  if (palette.by_tier) options.push(["tier", "Tier"]);
  if (palette.by_module) options.push(["module", "Module"]);
  return options;
}

/** @param {Report} report @param {Slice} slice @param {string} name @returns {Colouring} */
export function colouring({ stacks, answers: { palette, rows } }, slice, name) {
  const frames = { tier: palette.by_tier, module: palette.by_module }[name];
  const library = !frames && slice.byActivity.filter(Boolean).length === 1 && palette.library;
  const paints = frames?.paints ?? palette.activities.concat(library || []);
  /** @type {Colouring["keyOf"]} */
  function keyOf(stack) {
    if (frames) return frames.of_frame[stacks.frame[stack]];
    return library && !rows.own[stacks.row[stack]] ? paints.length - 1 : slice.activityOf(stack);
  }
  const isUsed = new Uint8Array(paints.length);
  for (let stack = 0; stack < stacks.count; stack++) if (slice.total[stack]) isUsed[keyOf(stack)] = 1;
  const legend = paints.filter((_, key) => isUsed[key]).map(({ label, tint }) => ({ label, colour: tint }));
  return { paints, keyOf, legend };
}
