// The code objects that ran, hottest first, beside the instructions of one.

import { el, fill, remembered } from "#web/dom";
import { numberIn } from "#web/state";
import { Grid } from "#web/widgets/grid";
import { kindOf, listing } from "#web/widgets/listing";
import { bar, notes, notice, scoped } from "#web/widgets/parts";
import { count, percent } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Listing } from "#web/model/data" */
/** @import { Matches } from "#web/model/search" */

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
        width: "minmax(0, 1fr)",
        cell: (code) => [
          el("span", { class: "name", title: code.name }, scoped(code.name)),
          el("span", "place", code.tier ?? code.kind),
        ],
      },
    ],
    pick: (code, isStep) =>
      app.set({ code: `${listings.indexOf(code)}`, fn: app.state.fn && `${code.row ?? ""}` }, isStep),
  });
  const [pane, caveat] = [el("div", "pane"), el("div")];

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
    fill(
      pane,
      el("h2", "", code.row === null ? code.name : app.link(code.row)),
      el("p", "faint", facts),
      inferred,
      listing(code),
      notes(limits),
    ).scrollTop = 0;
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
