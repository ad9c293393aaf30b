// The code objects that ran, hottest first, beside the instructions of one.

import { el, fill, remembered } from "#web/dom";
import { numberIn } from "#web/state";
import { Grid } from "#web/widgets/grid";
import { kindOf, listing } from "#web/widgets/listing";
import { bar, notes, notice, placeOf, scoped, stepper } from "#web/widgets/parts";
import { count, percent } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Instruction, Listing } from "#web/model/data" */
/** @import { Matches } from "#web/model/search" */

const MOST_HOT = 20;

/** The hottest first, leaving out those that are folded away. @param {Listing} code */
function hottestOf({ instructions, stretches }) {
  const isCold = stretches.flatMap(({ length, is_cold: its }) => Array(length).fill(its));
  const shown = instructions.filter((_, index) => !isCold[index]);
  return shown
    .filter(({ count }) => count)
    .sort((a, b) => b.count - a.count)
    .slice(0, MOST_HOT);
}

/** @param {App} app @returns {Part} */
export function codeView(app) {
  const none = { total: 0, listings: /** @type {Listing[]} */ ([]), notes: [] };
  const { total, listings, notes: limits } = app.report.answers.code ?? none;
  const counted = app.report.answers.code?.is_sampled ? "samples" : "instructions executed";
  const shareOf = (/** @type {Listing} */ code) => code.count / (total || 1);
  /** @type {Grid<Listing>} */
  const grid = new Grid({
    label: "Code objects",
    columns: [
      {
        title: "Share",
        width: "84px",
        style: "number",
        cell: (code) => el("span", "share", bar([{ share: shareOf(code) }]), percent(shareOf(code))),
      },
      {
        title: "Code",
        cell: (code) => [
          el("span", { class: "name", title: code.name }, scoped(code.name)),
          placeOf(code.tier ?? code.kind ?? "", true),
        ],
      },
    ],
    pick: (code, isStep) =>
      app.set({ code: `${listings.indexOf(code)}`, fn: app.state.fn && `${code.row ?? ""}` }, isStep),
  });
  const [pane, caveat] = [el("div", { class: "pane", tabindex: "0" }), el("div")];
  /** @type {Instruction[]} */
  let hottest = [];
  const steps = stepper(go);
  /** @param {number} index */
  function go(index) {
    steps.show(index, hottest.length, "hottest");
    pane.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const line = pane.querySelector(`[data-offset="${hottest[index]?.offset}"]`);
    line?.setAttribute("aria-current", "true");
    line?.scrollIntoView({ block: "center" });
  }

  const list = remembered((/** @type {Matches | undefined} */ matches) =>
    grid.show(listings.filter(({ row }) => !matches || matches.rows[row ?? -1])),
  );
  const open = remembered((/** @type {Listing | undefined} */ code) => {
    if (!code) return void fill(pane);
    const facts = `${count(code.count)} ${counted}, ${percent(shareOf(code))} of all · ${kindOf(code)}`;
    const inferred =
      code.inferred > 0 &&
      notice(
        `${count(code.inferred)} of them ran at another address, and were matched to this listing by their instructions.`,
      );
    const title = el(
      "div",
      "",
      el("h2", "", code.row === null ? code.name : app.link(code.row)),
      el("p", "faint", facts),
    );
    hottest = hottestOf(code);
    fill(pane, el("header", "", title, steps.element), inferred, listing(code, hottest), notes(limits)).scrollTop = 0;
    go(0);
  });

  function update() {
    list(app.matches);
    const asked = listings[numberIn(app.state.code) ?? -1];
    const ofSelected = asked?.row === app.selected ? asked : listings.find(({ row }) => row === app.selected);
    const code = [ofSelected, asked].find((its) => its && grid.items.includes(its)) ?? grid.items[0];
    grid.moveTo(grid.items.indexOf(code));
    open(code);
    fill(caveat, app.isFiltered && notice("Instructions are counted over the whole run, whatever the filters."));
  }
  return { element: el("div", "view", caveat, el("div", "beside", grid.element, pane)), update };
}
