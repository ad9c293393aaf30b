// Columns that several tables have.

import { el } from "#web/dom";
import { bar, placeOf, scoped } from "#web/widgets/parts";
import { amount, percent } from "#web/words";

/** @import { App } from "#web/app" */

/**
 * A weight, and its share with a bar.
 * @template T
 * @param {App} app @param {string} title @param {(item: T) => number} value @param {string} [key]
 */
export function weightColumn(app, title, value, key) {
  const cell = (/** @type {T} */ item) => {
    const { slice } = app;
    const weight = value(item);
    if (!slice || !weight) return el("span", "faint", "–");
    const share = slice.share(weight);
    return [
      el("span", "faint", amount(weight, slice.metric.unit)),
      el("span", "share", bar([{ share }]), percent(share)),
    ];
  };
  return { title, key, value, cell, width: "var(--weight)", style: "number weight" };
}

/** A function's name, and after it where it is. @param {App} app @param {number} row */
export function nameCell({ report, matches }, row) {
  const name = report.names[row];
  return [
    el(matches?.rows[row] ? "mark" : "span", { class: "name", title: name }, scoped(name)),
    placeOf(report.answers.rows.places[row], report.ambiguous.has(row)),
  ];
}
