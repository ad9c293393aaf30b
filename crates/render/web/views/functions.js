// Every function, with its weights and what the JIT did with it.

import { el, remembered } from "#web/dom";
import { countAll, countBy } from "#web/model/events";
import { nameCell, weightColumn } from "#web/views/columns";
import { Grid } from "#web/widgets/grid";
import { swatch } from "#web/widgets/parts";
import { capitalised, count, duration, plural } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Counts, JitEvent } from "#web/model/events" */
/** @import { Matches } from "#web/model/search" */
/** @import { Slice } from "#web/model/slice" */
/** @import { Column } from "#web/widgets/grid" */

/** @param {App} app @returns {Part} */
export function functionsView(app) {
  const { report } = app;
  const { names, answers } = report;
  /** @type {Map<number, Counts>} */
  let lives = new Map();

  /** @type {Column<number>[]} */
  const columns = [
    {
      title: "Function",
      key: "name",
      value: (row) => names[row],
      cell: (row) => nameCell(app, row),
    },
  ];
  if (app.slice) {
    const weight = (/** @type {"self" | "total"} */ key) => (/** @type {number} */ row) =>
      app.slice?.functions[key][row] ?? 0;
    columns.unshift(
      weightColumn(app, "Self", weight("self"), "self"),
      weightColumn(app, "Total", weight("total"), "total"),
    );
  }
  if (app.calls) {
    const value = (/** @type {number} */ row) => app.calls?.[row] ?? 0;
    columns.splice(2, 0, {
      title: "Calls",
      key: "calls",
      width: "96px",
      style: "number",
      value,
      cell: (row) => count(value(row)),
    });
  }
  const whole = countAll(report.events);
  if (whole.compiled) {
    const tierOf = (/** @type {number} */ row) => report.tier(lives.get(row)?.tier);
    /** @param {number} row */
    function cell(row) {
      const tier = tierOf(row);
      return tier && [swatch(tier.colour), tier.label];
    }
    columns.push({
      title: "Last tier",
      key: "tier",
      width: "104px",
      value: (row) => report.levels.findIndex(({ label }) => label === tierOf(row)?.label),
      cell,
    });
  }
  /** @type {[string, "compiled" | "took" | "deopts" | "thrownAway" | "failed"][]} */
  const counts = [
    ["Compiles", "compiled"],
    ["Compile time", "took"],
    ["Deopts", "deopts"],
    [capitalised(answers.jit?.words.thrown_away ?? ""), "thrownAway"],
    ["Failed", "failed"],
  ];
  for (const [title, key] of counts.filter(([, its]) => whole[its])) {
    const value = (/** @type {number} */ row) => lives.get(row)?.[key] ?? 0;
    const cell = (/** @type {number} */ row) =>
      value(row) ? (key === "took" ? duration : count)(value(row)) : el("span", "faint", "–");
    columns.push({ title, key, value, cell, width: `${title.length * 6 + 28}px`, style: "number" });
  }
  const grid = new Grid({
    label: "Functions",
    columns,
    pick: (row, isStep) => app.select(row, isStep),
    sort: (sort) => app.set({ sort }),
  });
  grid.element.classList.toggle("crowded", columns.length > 5);
  const size = el("span", "faint");

  const rowsOf = remembered((/** @type {Slice | undefined} */ slice, /** @type {JitEvent[]} */ events) => {
    lives = countBy(events, "row");
    const unsampled = [...lives.keys()].filter((row) => !slice?.functions.total[row]).sort((a, b) => a - b);
    return (slice?.hottest() ?? []).concat(unsampled);
  });
  const list = remembered(
    (/** @type {number[]} */ rows, /** @type {Matches | undefined} */ matches, /** @type {string} */ sort) => {
      grid.show(matches ? rows.filter((row) => matches.rows[row]) : rows, sort);
      size.textContent = `${plural(grid.items.length, "function")}. Select one for its details.`;
    },
  );

  function update() {
    const isKnown = columns.some(({ key }) => key === app.state.sort.replace(/^-/, ""));
    list(rowsOf(app.slice, app.events), app.matches, isKnown ? app.state.sort : app.slice ? "self" : "compiled");
    grid.cursor = grid.items.indexOf(app.selected);
    reveal(app.selected);
    grid.draw();
  }
  const reveal = remembered((/** @type {number} */ row) => grid.moveTo(grid.items.indexOf(row)));
  return { element: el("div", "view", grid.element, el("footer", "", size)), update };
}
