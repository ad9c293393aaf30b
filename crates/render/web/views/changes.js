// Before and after: the verdict, the split, the JIT's counts, each function, and the differential flame graph.

import { el, fill, remembered } from "#web/dom";
import { changeGraph } from "#web/views/change_graph";
import { nameCell } from "#web/views/columns";
import { Grid } from "#web/widgets/grid";
import { card, figure, notes, notice, swatch, table } from "#web/widgets/parts";
import { amount, count, percent, plural, relative, signed } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Change, Comparison, Metric } from "#web/model/data" */
/** @import { Matches } from "#web/model/search" */
/** @import { Column } from "#web/widgets/grid" */

/** A verdict is a word as well as a colour. @param {Change} change */
export function effectOf({ effect, significant }) {
  const style = significant ? (effect > 0 ? "bad" : "good") : "faint";
  const word = significant && el("span", `badge ${style}`, effect > 0 ? "more" : "less");
  return [word, " ", el(significant ? "b" : "span", style, signed(effect))];
}

/** @param {Comparison} diff @param {Metric} metric @param {Change} total */
function verdictCard({ functions, runs, scale }, metric, total) {
  const changed = functions.filter(({ significant }) => significant).length;
  const mean = (/** @type {number} */ of) => (of > 1 ? `${metric.name}, mean of ${of} runs` : metric.name);
  const figures = [
    figure("Before", amount(total.before, metric.unit), mean(runs[0])),
    figure("After", amount(total.after, metric.unit), mean(runs[1])),
    figure("Change", relative(total.before, total.after), total.significant ? "beyond noise" : "within noise"),
  ];
  const net =
    Math.abs(scale - 1) >= 0.005 && ` It is net of the ${relative(1, scale)} that the runs differ by throughout.`;
  return card(
    "What changed",
    undefined,
    el("p", "headline", `${changed ? plural(changed, "function") : "No function"} changed beyond noise`),
    el("div", "figures", figures),
    el("p", "faint", "An effect is a change in self weight, as a share of the total before.", net),
  );
}

/** @param {App} app @param {Comparison} diff */
function splitCard({ report }, { activities }) {
  const { palette } = report.answers;
  const rows = activities.map((change) => {
    const colour = palette.activities.find(({ label }) => label === change.name)?.colour ?? palette.plain;
    return [[swatch(colour), change.name], effectOf(change), percent(change.before_share), percent(change.after_share)];
  });
  return (
    rows.length > 0 &&
    card("The split", undefined, table(["Activity:fill", "Effect:number", "Before:number", "After:number"], rows))
  );
}

/** @param {Comparison} diff */
function jitCard({ jit }) {
  const shown = (/** @type {number | null} */ value) =>
    value === null ? "unknown" : count(Math.round(value * 10) / 10);
  const rows = jit.map(({ name, before, after }) => [
    name,
    shown(before),
    shown(after),
    before !== null && after !== null && relative(before, after),
  ]);
  return (
    rows.length > 0 &&
    card("The JIT", "not tested for noise", table([":fill", "Before:number", "After:number", "Change:number"], rows))
  );
}

/** @param {App} app @param {Comparison} diff @param {Metric} metric */
function functionsGrid(app, { functions, rows }, metric) {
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
      width: "130px",
      style: "number",
      value: (index) => functions[index].effect,
      cell: (index) => effectOf(functions[index]),
    },
    side("Before", "before"),
    side("After", "after"),
    {
      title: "Function",
      key: "name",
      width: "minmax(0, 1fr)",
      value: (index) => app.report.names[rows[index]],
      cell: (index) => [...nameCell(app, rows[index]), group(index)],
    },
  ];
  return new Grid({
    label: "Changes by function",
    columns,
    pick: (index, isStep) => app.select(rows[index], isStep),
    sort: (sort) => app.set({ sort }),
  });
}

/** @param {App} app @returns {Part} */
export function changesView(app) {
  const diff = /** @type {Comparison} */ (app.report.comparison);
  const { metric, total, rows } = diff;
  const grid = metric && functionsGrid(app, diff, metric);
  const graph = metric && changeGraph(app, diff, metric);
  const caveat = el("div");
  const element = el(
    "div",
    { class: "view sheet", tabindex: "-1" },
    caveat,
    el("div", "cards", metric && total && verdictCard(diff, metric, total), splitCard(app, diff), jitCard(diff)),
    grid && card("Each function's self weight", "significant changes first", el("div", "short-grid", grid.element)),
    graph?.element,
    diff.notes.length > 0 && card("What this cannot show", undefined, notes(diff.notes)),
  );
  const list = remembered((/** @type {Matches | undefined} */ matches, /** @type {string} */ sort) =>
    grid?.show(
      [...rows.keys()].filter((index) => !matches || matches.rows[rows[index]]),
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
    grid?.moveTo(grid.items.findIndex((index) => rows[index] === app.selected));
    graph?.update();
  }
  return { element, update };
}
