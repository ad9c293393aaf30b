// What `tune` tried, what that proved, and the line to paste.

import { el } from "#web/dom";
import { printedCards } from "#web/widgets/printed";

/** @import { App, Part } from "#web/app" */

/** @param {App} app @returns {Part} */
export function tuningView(app) {
  const cards = printedCards(app.report.answers.tuning?.parts ?? []);
  // A terminal is read from its end, and a page from its top.
  const verdict = cards.pop();
  verdict?.querySelector("h2")?.classList.add("headline");
  const others = el("p", "faint", "The other views show the one recording from which the settings were picked.");
  return { element: el("div", { class: "view sheet", tabindex: "-1" }, verdict, cards, others), update: () => {} };
}
