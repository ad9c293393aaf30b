// Every function, with its weights and what the JIT did with it.

import { el, remembered } from "#web/dom";
import { countEvents } from "#web/model/events";
import { nameCell, weightColumn } from "#web/views/columns";
import { Grid } from "#web/widgets/grid";
import { swatch } from "#web/widgets/parts";
import { count, duration, plural } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Life } from "#web/model/events" */
/** @import { Matches } from "#web/model/search" */
/** @import { Range, Slice } from "#web/model/slice" */
/** @import { Column } from "#web/widgets/grid" */

/** @param {App} app @returns {Part} */
export function functionsView(app) {
  const { names, events, tiers, side } = app.report;
  /** @type {Map<number, Life>} */
  let lives = new Map();

  /** @type {Column<number>[]} */
  const columns = [
    {
      title: "Function",
      key: "name",
      width: "minmax(160px, 1fr)",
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
  // Beside weights, the JIT's columns give way when there is little room.
  const optional = app.slice ? "wide-only" : "";
  const whole = countEvents(events, undefined, side.saved.strings);
  if (whole.compiled) {
    const tierOf = (/** @type {number} */ row) => tiers[lives.get(row)?.tier ?? -1];
    const cell = (/** @type {number} */ row) => tierOf(row) && [swatch(tierOf(row).colour), tierOf(row).label];
    columns.push({
      title: "Last tier",
      key: "tier",
      width: "120px",
      style: optional,
      value: (row) => tierOf(row)?.label ?? "",
      cell,
    });
  }
  /** @type {[string, "compiled" | "took" | "deopts" | "failed"][]} */
  const counts = [
    ["Compiles", "compiled"],
    ["Compile time", "took"],
    ["Deopts", "deopts"],
    ["Failed", "failed"],
  ];
  for (const [title, key] of counts.filter(([, its]) => whole[its])) {
    const value = (/** @type {number} */ row) => lives.get(row)?.[key] ?? 0;
    const cell = (/** @type {number} */ row) =>
      value(row) ? (key === "took" ? duration : count)(value(row)) : el("span", "faint", "–");
    columns.push({ title, key, value, cell, width: key === "took" ? "112px" : "84px", style: `number ${optional}` });
  }
  const grid = new Grid({
    label: "Functions",
    columns,
    pick: (row, isStep) => app.select(row, isStep),
    sort: (sort) => app.set({ sort }),
  });
  const size = el("span", "faint");

  const rowsOf = remembered((/** @type {Slice | undefined} */ slice, /** @type {Range | undefined} */ range) => {
    lives = new Map(countEvents(events, range, side.saved.strings).lives.map((life) => [life.row, life]));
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
    list(rowsOf(app.slice, app.eventRange), app.matches, isKnown ? app.state.sort : app.slice ? "self" : "compiled");
    grid.cursor = grid.items.indexOf(app.selected);
    reveal(app.selected);
    grid.draw();
  }
  const reveal = remembered((/** @type {number} */ row) => grid.moveTo(grid.items.indexOf(row)));
  return { element: el("div", "view", grid.element, el("footer", "", size)), update };
}
