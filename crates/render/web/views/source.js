// A function's lines with their heat, beside the list of functions.

import { el, fill, remembered } from "#web/dom";
import { Heat, NO_LINE } from "#web/model/lines";
import { numberIn } from "#web/state";
import { nameCell } from "#web/views/columns";
import { findingOf } from "#web/views/findings";
import { marginOf } from "#web/views/margin";
import { Grid } from "#web/widgets/grid";
import { bar, firstOf, notice } from "#web/widgets/parts";
import { percent } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Excerpt } from "#web/model/data" */
/** @import { Matches } from "#web/model/search" */
/** @import { Slice } from "#web/model/slice" */

const NOTES_SHOWN = 3;

/** Why there is no text, or why it may be wrong. @param {App} app @param {Excerpt | undefined} excerpt */
function caveatOn({ report }, excerpt) {
  if (excerpt) return excerpt.is_newer && notice("The file is newer than the recording, so its lines may have moved.");
  if (report.answers.excerpts) {
    return notice(
      "Its text is not here: it is not hot, or its file was not found. Write the report in the project's folder.",
    );
  }
  return notice(
    "The text is left out, since pages get shared. `jitlens report --sources`, run in the project's folder, embeds that of the hot functions.",
  );
}

/** One element for each line that has text, weight or a note, with the rest last. @param {App} app @param {Slice} slice @param {number} row @param {Excerpt | undefined} excerpt */
function linesOf(app, slice, row, excerpt) {
  const heat = new Heat(app.report, slice, row);
  const { beside, below } = marginOf(app, slice, row, heat);
  const [texts, totals] = [new Map(excerpt?.lines), heat.total.sorted()];
  const numbers = new Set([...texts.keys(), ...totals.map(([line]) => line), ...beside.keys(), ...below.keys()]);
  const sorted = [...numbers].sort((a, b) => (a || Infinity) - (b || Infinity));
  const known = [...texts.values()].filter((text) => text.trim());
  const indent = Math.min(...known.map((text) => text.length - text.trimStart().length));
  /** @param {number} weight */
  const share = (weight) =>
    el("span", "share", weight > 0 && [bar([{ share: weight / totals[0][1] }]), percent(slice.share(weight))]);
  const elements = sorted.map((line, index) =>
    el(
      "div",
      { class: index > 0 && line !== sorted[index - 1] + 1 ? "line after-gap" : "line", "data-line": `${line}` },
      share(heat.total.get(line)),
      share(heat.self.get(line)),
      el("span", "number faint", line !== NO_LINE && `${line}`),
      line === NO_LINE
        ? el("span", "faint", "Where the input gives no line")
        : el("span", "text", texts.get(line)?.slice(indent)),
      el("div", "margin", beside.has(line) && firstOf(beside.get(line) ?? [], NOTES_SHOWN, (some) => some)),
      below.has(line) && el("div", "below", below.get(line) ?? []),
    ),
  );
  return { elements, hottest: totals.find(([line]) => line !== NO_LINE)?.[0] };
}

/** @param {App} app @returns {Part} */
export function sourceView(app) {
  const { rows, excerpts, doctor } = app.report.answers;
  const chargedOf = remembered((/** @type {Slice} */ slice) => slice.charged(rows.own));
  /** @param {number} row */
  const shareOf = (row) =>
    app.slice ? app.slice.share(rows.own[row] ? chargedOf(app.slice)[row] : app.slice.functions.self[row]) : 0;
  /** @type {Grid<number>} */
  const grid = new Grid({
    label: "Functions",
    columns: [
      {
        title: "Share",
        width: "76px",
        style: "number",
        cell: (row) => el("span", "share", bar([{ share: shareOf(row) }]), percent(shareOf(row))),
      },
      { title: "Yours, then the library's", cell: (row) => nameCell(app, row) },
    ],
    pick: (row, isStep) => app.select(row, isStep),
  });
  const pane = el("div", { class: "pane", tabindex: "0", "data-main": "true", "aria-label": "Lines" });

  const list = remembered((/** @type {Slice} */ slice, /** @type {Matches | undefined} */ matches) => {
    const [wanted, charged] = [slice.hottest().filter((row) => !matches || matches.rows[row]), chargedOf(slice)];
    grid.show(wanted.sort((a, b) => rows.own[b] - rows.own[a] || charged[b] - charged[a]));
  });
  const open = remembered(
    (/** @type {Slice} */ slice, /** @type {number | undefined} */ row, /** @type {unknown} */ _range) => {
      if (row === undefined) return void fill(pane);
      const excerpt = excerpts?.find((its) => its.row === row);
      const { elements, hottest } = linesOf(app, slice, row, excerpt);
      const title = el(
        "div",
        "",
        el("h2", "", app.report.label(row)),
        el("p", "faint", excerpt?.path ?? rows.paths[row]),
      );
      const head = el(
        "div",
        "line head",
        ["Total", "Self", "Line"].map((its) => el("span", "number", its)),
      );
      const lines = elements.length
        ? el("div", excerpt ? "lines" : "lines bare", head, elements)
        : el("p", "faint", "It is in no sample of this selection.");
      const ofWhole = doctor?.findings.filter((its) => its.row === row && !its.line).map((its) => findingOf(its));
      fill(pane, el("header", "", title), caveatOn(app, excerpt), ofWhole ?? [], lines).scrollTop = 0;
      return hottest;
    },
  );
  const reveal = remembered((/** @type {number | null | undefined} */ line, /** @type {unknown[]} */ ..._changes) => {
    pane.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const element = pane.querySelector(`[data-line="${line}"]`);
    element?.setAttribute("aria-current", "true");
    element?.scrollIntoView({ block: "center" });
  });

  function update() {
    const { slice, selected } = app;
    if (!slice) return;
    list(slice, app.matches);
    const row = selected >= 0 ? selected : grid.items[0];
    grid.moveTo(grid.items.indexOf(row));
    const hottest = open(slice, row, app.range);
    const finding = doctor?.findings.find((its) => its.row === row);
    reveal(numberIn(app.state.line) ?? (finding ? finding.line : hottest), row, slice);
  }
  return { element: el("div", "view", el("div", "beside", grid.element, pane)), update };
}
