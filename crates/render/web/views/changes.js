// Before and after: the verdict, the split, the JIT's counts, each function, and the differential flame graph.

import { el, fill, remembered } from "#web/dom";
import { changeGraph } from "#web/views/change_graph";
import { nameCell } from "#web/views/columns";
import { Grid } from "#web/widgets/grid";
import { card, figure, firstOf, notes, notice, swatch, table } from "#web/widgets/parts";
import { amount, percent, signed } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Comparison, Judged, Metric } from "#web/model/data" */
/** @import { Matches } from "#web/model/search" */
/** @import { Column } from "#web/widgets/grid" */

/** A verdict is a word as well as a colour. @param {Judged} change */
export function effectOf({ effect, verdict: { word, tone } }) {
  return [word && el("span", `badge ${tone}`, word), " ", el(word ? "b" : "span", tone, signed(effect))];
}

/** @param {Comparison} diff */
function verdictCard({ headline, about_runs: aboutRuns, runs, metric, total, about_scale: aboutScale }) {
  const verdict = [el("p", "headline", headline), ...aboutRuns.map((sentence) => el("p", "", sentence))];
  if (!metric || !total) return aboutRuns.length ? card("What changed", undefined, ...verdict) : undefined;
  const mean = (/** @type {number} */ of) => (of > 1 ? `${metric.name}, mean of ${of} runs` : metric.name);
  const figures = [
    figure("Before", amount(total.before, metric.unit), mean(runs[0])),
    figure("After", amount(total.after, metric.unit), mean(runs[1])),
    figure("Change", total.relative, total.significance),
  ];
  return card(
    "What changed",
    undefined,
    ...verdict,
    el("div", "figures", figures),
    el("p", "faint", "An effect is a change in weight, as a share of the total before. ", aboutScale),
  );
}

/** @param {App} app @param {Comparison} diff */
function splitCard({ report }, { activities }) {
  if (!activities.length) return undefined;
  const rows = activities.map((change) => [
    [swatch(report.activityColour(change.name)), change.name],
    effectOf(change),
    percent(change.before_share),
    percent(change.after_share),
  ]);
  return card("The split", undefined, table(["Activity:fill", "Effect:number", "Before:number", "After:number"], rows));
}

/** @param {App} app @param {Comparison} diff */
function totalsCard(app, { totals, metric }) {
  if (!metric || !totals.length) return undefined;
  const rows = totals.map((change) => [
    app.link(change.row),
    effectOf(change),
    amount(change.before, metric.unit),
    amount(change.after, metric.unit),
  ]);
  const headings = ["Function:name", "Effect:number", "Before:number", "After:number"];
  return card("With all that they call", "only significant changes", table(headings, rows));
}

/** @param {Comparison} diff */
function findingsCard({ findings }) {
  if (!findings.length) return undefined;
  const sentences = findings.map(([word, kind, headline]) => el("p", "", el("b", "", word), ` ${kind}: ${headline}`));
  return card("Findings", "new and gone", ...sentences);
}

/** @param {Comparison} diff */
function jitCard({ jit }) {
  if (!jit.length) return undefined;
  const headings = [":fill", "Before:number", "After:number", "Change:number"];
  return card("The JIT", "not tested for noise", table(headings, jit));
}

/** @param {App} app @param {Comparison} diff @param {Metric} metric */
function functionsGrid(app, { functions }, metric) {
  /** @param {string} title @param {"before" | "after"} key @returns {Column<number>} */
  const side = (title, key) => ({
    title,
    key,
    width: "var(--weight)",
    style: "number weight",
    value: (index) => functions[index][key],
    cell: (index) => [
      el("span", "faint", amount(functions[index][key], metric.unit)),
      el("span", "share", percent(functions[index][`${key}_share`])),
    ],
  });
  const group = (/** @type {number} */ index) =>
    functions[index].members > 1 && el("span", "badge", `a group of ${functions[index].members}`);
  /** @type {Column<number>[]} */
  const columns = [
    {
      title: "Effect",
      key: "effect",
      width: "120px",
      style: "number",
      value: (index) => functions[index].effect,
      cell: (index) => effectOf(functions[index]),
    },
    side("Before", "before"),
    side("After", "after"),
    {
      title: "Function",
      key: "name",
      value: (index) => app.report.names[functions[index].row],
      cell: (index) => [...nameCell(app, functions[index].row), group(index)],
    },
  ];
  return new Grid({
    label: "Changes by function",
    columns,
    pick: (index, isStep) => app.select(functions[index].row, isStep),
    sort: (sort) => app.set({ sort }),
  });
}

/** @param {App} app @returns {Part} */
export function changesView(app) {
  const diff = /** @type {Comparison} */ (app.report.comparison);
  const { metric, functions } = diff;
  const grid = metric && functionsGrid(app, diff, metric);
  const graph = metric && diff.graph && changeGraph(app, diff, diff.graph, metric);
  const title = diff.by_own ? "Your functions, with the library code that they call" : "Each function's self weight";
  const caveat = el("div");
  const losses =
    diff.losses.length > 0 &&
    card(
      "Some data was lost",
      "a change may be due to that",
      firstOf(diff.losses, 5, (some) => notes(some, false)),
    );
  if (losses) losses.classList.add("lost");
  const element = el(
    "div",
    { class: "view sheet", tabindex: "-1" },
    caveat,
    losses,
    el(
      "div",
      "cards",
      verdictCard(diff),
      findingsCard(diff),
      totalsCard(app, diff),
      splitCard(app, diff),
      jitCard(diff),
    ),
    grid && card(title, "significant changes first", el("div", "short-grid", grid.element)),
    graph?.element,
    diff.notes.length > 0 && card("What this cannot show", undefined, notes(diff.notes)),
  );
  const list = remembered((/** @type {Matches | undefined} */ matches, /** @type {string} */ sort) =>
    grid?.show(
      [...functions.keys()].filter((index) => !matches || matches.rows[functions[index].row]),
      sort,
    ),
  );

  function update() {
    caveat.hidden = !app.isFiltered && app.metric === 0;
    fill(
      caveat,
      notice("Noise is judged over whole runs and in one metric, so the filters apply only to the other views."),
    );
    list(app.matches, app.state.sort);
    grid?.moveTo(grid.items.findIndex((index) => functions[index].row === app.selected));
    graph?.update();
  }
  return { element, update };
}
