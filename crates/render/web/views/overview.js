// The answer: what was lost, where the time went, what to fix, and what cannot be known.

import { el, fill, remembered } from "#web/dom";
import { findingsCard } from "#web/views/findings";
import { jitCard } from "#web/views/jit_cards";
import { cpuCard, splitCard } from "#web/views/split_card";
import { warmupCards } from "#web/views/warmup_cards";
import { bar, button, card, firstOf, notes, table } from "#web/widgets/parts";
import { percent } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Source } from "#web/model/data" */
/** @import { Slice } from "#web/model/slice" */

const HOTTEST = 10;

/** @param {App} app @param {Slice} slice */
function hottestCard(app, slice) {
  const { self, total } = slice.functions;
  const { matches } = app;
  const hottest = slice
    .hottest()
    .filter((row) => !matches || matches.rows[row])
    .slice(0, HOTTEST);
  const rows = hottest.map((row) => {
    const share = slice.share(self[row]);
    const place = el("span", "place", app.report.answers.rows.places[row]);
    return [
      [app.link(row), place],
      el("span", "meter", bar([{ share: self[row] / self[hottest[0]] }])),
      percent(share),
      percent(slice.share(total[row])),
    ];
  });
  const all = button("All functions", () => app.set({ view: "functions" }), "link");
  return card(
    matches ? "Hottest functions that match" : "Hottest functions",
    all,
    table(["Function:name", ":", "Self:number", "Total:number faint"], rows),
  );
}

/** @param {Source[]} sources */
function inputsCard(sources) {
  const describe = (/** @type {Source} */ { path, title, facts }) =>
    el(
      "div",
      "source",
      el("p", "", el("b", "", path), el("span", "place", title)),
      el("p", "faint", facts.map((fact) => fact.join(": ")).join(" · ")),
    );
  return card(
    "What was read",
    undefined,
    firstOf(sources, 5, (some) => some.map(describe)),
  );
}

/** @param {App} app @returns {Part} */
export function overviewView(app) {
  const { answers, sources } = app.report;
  const series = answers.warmup && warmupCards(answers.warmup);
  const element = el("div", { class: "view sheet", tabindex: "-1" });
  const draw = remembered((/** @type {Slice | undefined} */ slice, /** @type {unknown[]} */ ..._changes) => {
    const losses =
      answers.losses.length > 0 &&
      card(
        "Some data was lost",
        "every view lacks it",
        firstOf(answers.losses, 5, (some) => notes(some, false)),
      );
    if (losses) losses.classList.add("lost");
    const all = [
      answers.notes,
      answers.cpu?.notes ?? [],
      answers.measures[app.metric]?.notes ?? [],
      answers.timeline_notes,
      answers.doctor?.notes ?? [],
      answers.warmup?.series.length ? answers.warmup.notes : [],
    ];
    const limits = notes([...new Set(all.flat())]);
    const [split, hottest] = slice ? [splitCard(app, slice), hottestCard(app, slice)] : [];
    const [findings, jit] = [findingsCard(app), jitCard(app)];
    const cpu = answers.cpu && cpuCard(app, answers.cpu);
    const columns = jit
      ? [
          [cpu, split, hottest],
          [findings, jit],
        ]
      : [
          [cpu, split],
          [findings, hottest],
        ];
    const cards = slice ? columns.map((column) => el("div", "column", column)) : [cpu, findings, jit];
    fill(
      element,
      losses,
      series,
      el("div", "cards", cards),
      limits && card("What this cannot show", undefined, limits),
      inputsCard(sources),
    );
  });
  return { element, update: () => draw(app.slice, app.range, app.matches) };
}
