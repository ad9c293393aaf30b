// A command's text as the command line has it, with its tables.

import { el } from "#web/dom";
import { card, prose, table } from "#web/widgets/parts";

/** @import { Child } from "#web/dom" */
/** @import { Cell, Printed } from "#web/model/data" */

/** @param {Cell} cell */
const cellOf = ({ text, tone }) => el("span", tone, text);

/** @param {Printed} part @returns {Child} */
export function printed({ line, code, table: grid, labelled }) {
  if (line) return el("p", line.tone, prose(line.text, false));
  if (code)
    return el(
      "pre",
      "",
      code.split("\n").map((text) => el("div", "", text)),
    );
  if (labelled) return el("p", "", el("b", labelled[1], `${labelled[0]}: `), prose(labelled[2], false));
  if (!grid) return undefined;
  const headings = grid.columns.map(({ heading, kind }) => `${heading}:${kind === "number" ? "number" : "wraps"}`);
  return table(
    headings,
    grid.rows.map((cells) => cells.map(cellOf)),
  );
}

/** A card for each heading. @param {Printed[]} parts */
export function printedCards(parts) {
  const cards = [];
  for (const part of parts) {
    if (part.heading) cards.push(card(part.heading, undefined));
    else cards.at(-1)?.append(printed(part) || "");
  }
  return cards;
}
