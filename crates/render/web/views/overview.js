// The answer: what was lost, where the time went, what to fix, and what cannot be known.

import { el, fill, remembered } from "#web/dom";
import { findingsCard } from "#web/views/findings";
import { jitCard } from "#web/views/jit_cards";
import { cpuCard, splitCard } from "#web/views/split_card";
import { warmupCards } from "#web/views/warmup_cards";
import { bar, button, card, firstOf, notes, table } from "#web/widgets/parts";
import { printed } from "#web/widgets/printed";
import { amount, count, percent } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Source } from "#web/model/data" */
/** @import { Slice } from "#web/model/slice" */

const HOTTEST = 10;

/** @param {App} app @param {Slice} slice @param {Float64Array} weights What the rows are ranked by. */
function hottestTable(app, slice, weights) {
  const { matches, calls } = app;
  const { self, total } = slice.functions;
  // Sorting numbers is far quicker than sorting rows by them.
  const least = weights.toSorted().at(-HOTTEST) ?? 0;
  const isWanted = (/** @type {number} */ row) => (matches ? matches.rows[row] : weights[row] >= least);
  const wanted = [...weights.keys()].filter((row) => (weights === self ? total : weights)[row] && isWanted(row));
  const hottest = wanted.sort((a, b) => weights[b] - weights[a] || total[b] - total[a]).slice(0, HOTTEST);
  const rows = hottest.map((row) => [
    app.link(row, true),
    el("span", "meter", bar([{ share: weights[row] / weights[hottest[0]] }])),
    percent(slice.share(weights[row])),
    percent(slice.share(total[row])),
    ...(calls ? [count(calls[row])] : []),
  ]);
  return table(["Function:name", ":", "Self:number", "Total:number faint", ...(calls ? ["Calls:number"] : [])], rows);
}

/** The user's own functions come first where the summary has them so. @param {App} app @param {Slice} slice */
function hottestCards(app, slice) {
  const { rows, leads_with_own: leadsWithOwn } = app.report.answers;
  const matching = app.matches ? " that match" : "";
  const all = button("All functions", () => app.set({ view: "functions" }), "link");
  return [
    leadsWithOwn &&
      card(
        `Your hottest functions${matching}`,
        "with the library and VM code that they call",
        hottestTable(app, slice, slice.charged(rows.own)),
      ),
    card(`Hottest functions${matching}`, all, hottestTable(app, slice, slice.functions.self)),
  ];
}

/** @param {App} app */
function metricsCard(app) {
  const { measures } = app.report.answers;
  if (measures.length < 2) return undefined;
  const rows = measures.map(({ metric: { name, unit }, total }, index) => [
    index === app.metric ? el("b", "", name) : button(name, () => app.set({ metric: name }), "link"),
    amount(total, unit),
  ]);
  return card(
    "Metrics",
    "of the whole run; every view shows the one that is picked",
    table([":fill", ":number"], rows),
  );
}

/** @param {App} app */
function processesCard({ report }) {
  const { parts } = report.answers.processes.table;
  return parts.length > 0 && card("Processes", undefined, parts.map(printed));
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
    const [split, [own, hottest]] = slice ? [splitCard(app, slice), hottestCards(app, slice)] : [undefined, []];
    const [findings, jit] = [findingsCard(app), jitCard(app)];
    const cpu = answers.cpu && cpuCard(app, answers.cpu);
    const columns = [
      [findings, own, hottest],
      [cpu, split, jit, metricsCard(app)],
    ];
    const cards = slice ? columns.map((column) => el("div", "column", column)) : [cpu, findings, jit];
    fill(
      element,
      losses,
      processesCard(app),
      series ?? [],
      el("div", "cards", cards),
      limits && card("What this cannot show", undefined, limits),
      inputsCard(sources),
    );
  });
  return { element, update: () => draw(app.slice, app.range, app.matches) };
}
