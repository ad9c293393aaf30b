// A code object's instructions, each with its count. Cold stretches are folded.

import { el } from "#web/dom";
import { bar, button, firstOf } from "#web/widgets/parts";
import { count, percent, plural } from "#web/words";

/** @import { Instruction, Listing } from "#web/model/data" */

const SHOWN = 400;

/** `turbofan · OPTIMIZED_FUNCTION · 0x4a60`. @param {Listing} code */
export const kindOf = (code) => [code.tier, code.kind, code.address].filter(Boolean).join(" · ");

/**
 * @param {Listing} code
 * @param {Instruction[]} [needed] These are in the document from the start, however long the listing is.
 * @returns {HTMLElement}
 */
export function listing(code, needed = []) {
  const hottest = code.instructions.reduce((most, instruction) => Math.max(most, instruction.count), 1);
  /** @param {Instruction} instruction */
  const lines = ({ count: runs, offset, text, comments = [] }) => [
    ...comments.map((comment) => el("div", "comment", comment)),
    el(
      "div",
      { class: runs ? "instruction" : "instruction faint", "data-offset": `${offset}` },
      el("span", "share", bar([{ share: runs / hottest }]), runs ? percent(runs / code.count) : ""),
      el("span", "number", runs ? count(runs) : ""),
      el("span", "number faint", `${offset}`),
      el("span", "", text.replaceAll("\t", " ")),
    ),
  ];

  /** @type {(Instruction | Instruction[])[]} */
  const items = [];
  let next = 0;
  for (const { length, is_cold: isCold } of code.stretches) {
    const stretch = code.instructions.slice(next, (next += length));
    if (isCold) items.push(stretch);
    else for (const instruction of stretch) items.push(instruction);
  }
  /** @param {Instruction[]} stretch */
  function folded(stretch) {
    const runs = stretch.reduce((sum, instruction) => sum + instruction.count, 0);
    function unfold() {
      const unfolded = firstOf(stretch, SHOWN, (some) => some.flatMap(lines));
      fold.replaceWith(unfolded);
      unfolded.focus({ preventScroll: true });
    }
    const fold = button(
      `${plural(stretch.length, "cold instruction")}, ${runs ? percent(runs / code.count) : "none counted"}`,
      unfold,
      "link folded",
    );
    return fold;
  }
  /** @param {Instruction | Instruction[]} item @returns {HTMLElement[]} */
  const rowsOf = (item) => (Array.isArray(item) ? [folded(item)] : lines(item));
  if (!items.length) return el("p", "faint", "There is no listing of this code.");
  const head = el(
    "div",
    "instruction head",
    ["Share", "Count", "Offset"].map((title) => el("span", "number", title)),
    el("span", "", "Instruction"),
  );
  return el(
    "div",
    "listing",
    head,
    firstOf(items, Math.max(SHOWN, ...needed.map((its) => items.indexOf(its) + 20)), (some) => some.flatMap(rowsOf)),
  );
}
