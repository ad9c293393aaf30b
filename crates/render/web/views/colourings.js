// The ways to colour a flame graph.

import { fillOf } from "#web/colours";
import { Tally } from "#web/model/slice";
import { baseName } from "#web/words";

/** @import { Report } from "#web/model/report" */
/** @import { Slice } from "#web/model/slice" */

/**
 * @typedef {object} Colouring
 * @property {(stack: number) => number} keyOf
 * @property {(key: number) => {label: string, colour: string}} entryOf
 * @property {{label: string, colour: string}[]} legend
 */

/** Those that the data supports. @param {Report} report */
export function colouringsOf({ stacks, answers }) {
  /** @type {[string, string][]} */
  const options = [["", "Activity"]];
  if (stacks.tier.some((tier) => tier >= 0)) options.push(["tier", "Tier"]);
  if (answers.rows.modules.some(Boolean)) options.push(["module", "Module"]);
  return options;
}

/** @param {Report} report @param {Slice} slice @param {string} name @returns {Colouring} */
export function colouring(report, slice, name) {
  const { stacks } = report;
  const { palette, rows } = report.answers;
  /** @param {Colouring["keyOf"]} keyOf @param {Colouring["entryOf"]} entryOf @param {(keys: number[]) => number[]} order */
  const made = (keyOf, entryOf, order) => {
    /** @type {Set<number>} */
    const keys = new Set();
    for (let stack = 0, last = -Infinity; stack < stacks.count; stack++) {
      // Neighbours mostly agree, which saves a look-up.
      const key = slice.total[stack] ? keyOf(stack) : last;
      if (key !== last) keys.add((last = key));
    }
    const legend = order([...keys].sort((a, b) => a - b)).map(entryOf);
    return { keyOf, entryOf, legend: legend.map(({ label, colour }) => ({ label, colour: fillOf(colour) })) };
  };

  if (name === "tier") {
    const entryOf = (/** @type {number} */ tier) => report.tiers[tier] ?? { label: "no tier", colour: palette.plain };
    return made(
      (stack) => stacks.tier[stack],
      entryOf,
      (keys) => report.byRank(keys.map((key) => /** @type {[number, 0]} */ ([key, 0]))).map(([key]) => key),
    );
  }
  if (name === "module") {
    // Ranked over the whole run, so that a filter changes no colour.
    /** @type {Tally<string>} */
    const weights = new Tally();
    const { samples } = slice;
    samples.stack.forEach((stack, sample) => weights.add(rows.modules[stacks.row[stack]], samples.weight[sample]));
    const ranked = weights
      .sorted()
      .map(([module]) => module)
      .filter(Boolean)
      .slice(0, palette.distinct.length);
    const keys = rows.modules.map((module) => (ranked.includes(module) ? ranked.indexOf(module) : ranked.length));
    const entryOf = (/** @type {number} */ key) =>
      ranked[key]
        ? { label: baseName(ranked[key]), colour: palette.distinct[key] }
        : { label: "other", colour: palette.plain };
    return made(
      (stack) => keys[stacks.row[stack]],
      entryOf,
      (sorted) => sorted,
    );
  }
  return made(
    (stack) => slice.activityOf(stack),
    (activity) => palette.activities[activity],
    (sorted) => sorted,
  );
}
