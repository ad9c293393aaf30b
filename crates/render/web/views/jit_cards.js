// What the JIT did in the chosen range, in the figures and tables of `compiles`.

import { el } from "#web/dom";
import { levelOf } from "#web/history";
import { countAll, listsOf } from "#web/model/events";
import { Tally } from "#web/model/slice";
import { bar, button, card, figure, firstOf, prose, swatch, table, term } from "#web/widgets/parts";
import { capitalised, count, duration } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Child } from "#web/dom" */
/** @import { Jit } from "#web/model/data" */
/** @import { JitEvent } from "#web/model/events" */

const SHOWN = 6;

/** @param {App} app */
function settling(app) {
  const { answers, axis } = app.report;
  const { jit: sentence, steady_since: since } = answers.warmup ?? {};
  if (!sentence) return undefined;
  const element = el("p", "", prose(`${sentence}. `));
  if (since && axis) {
    element.append(button("Show only the steady part", () => app.setRange({ since, until: axis.until }), "link"));
  }
  return element;
}

/** A count of events that the input may not all record. @param {Jit} jit @param {number} value */
const lowerBound = ({ words }, value) => (value ? `${words.at_least} ${count(value)}` : words.unknown);

/** @param {App} app @param {JitEvent[]} events @param {number} compiled */
function levelsTable({ report }, events, compiled) {
  /** @type {Tally<string>} */
  const tally = new Tally();
  for (const { kind, details } of events) {
    if (kind === "compiled") tally.add(report.tier(details.tier)?.label ?? "", 1);
  }
  const rows = report.levels
    .filter(({ label }) => tally.get(label))
    .map(({ label, colour }) => [
      [swatch(colour), label],
      bar([{ share: tally.get(label) / compiled, colour }]),
      count(tally.get(label)),
    ]);
  return table([":", ":fill", ":number"], rows);
}

/** The totals, and the compilations of each tier. @param {App} app */
export function jitCard(app) {
  const { jit } = app.report.answers;
  if (!jit) return undefined;
  const { compiled, took, deopts, failed, pauses, paused, cacheFull } = countAll(app.events);
  const figures = [
    figure("Compilations", count(compiled), took ? `in ${duration(took)}` : undefined),
    figure("Failures", jit.failed_known ? count(failed) : lowerBound(jit, failed)),
    figure("Deoptimisations", jit.deopts_known ? count(deopts) : lowerBound(jit, deopts)),
    pauses > 0 && figure("GC pauses", count(pauses), `in ${duration(paused)}`),
  ];
  return card(
    "What the JIT did",
    (app.thread >= 0 || app.scope.pid > 0) && `on all threads${app.scope.pid ? " of all processes" : ""}`,
    el("div", "figures", figures),
    levelsTable(app, app.events, compiled),
    cacheFull > 0 && el("p", "bad", jit.words.code_cache_was_full),
    jit.threshold_ns
      ? el("p", "faint", `Compilations quicker than ${duration(jit.threshold_ns)} were not recorded.`)
      : undefined,
    settling(app),
  );
}

/** The slowest compilations, and the reasons for trouble. @param {App} app */
export function troubleCards(app) {
  const { report, matches } = app;
  const { jit } = report.answers;
  if (!jit) return [];
  const events = matches ? app.events.filter(({ row }) => matches.rows[row]) : app.events;
  const lists = listsOf(jit, events, report.side.saved.strings, events.length < report.events.length);

  /**
   * @template T
   * @param {string} title @param {T[]} items @param {string[]} headings @param {(item: T) => (Child | Child[])[]} cells
   */
  function listCard(title, items, headings, cells) {
    if (!items.length) return undefined;
    const list = firstOf(items, SHOWN, (some) => table(headings, some.map(cells)));
    return card(title, matches && "of functions that match", list);
  }
  const thrownAway = `${capitalised(jit.words.thrown_away)}:number`;
  return [
    listCard("Slowest compilations", lists.slowest, ["Function:name", "Level:faint", "Time:number"], (event) => [
      event.row >= 0 && app.link(event.row),
      levelOf(app, jit, event),
      duration(event.details.took ?? 0),
    ]),
    listCard("Most deoptimised", lists.deoptimised, ["Function:name", "Count:number", thrownAway], (its) => [
      [
        app.link(report.rowOf(its.function), its.distinction ? false : undefined),
        its.distinction && el("span", "place", its.distinction),
      ],
      count(its.count),
      el("b", "", count(its.thrownAway)),
    ]),
    listCard("Deoptimisations by reason", lists.reasons, ["Reason:text", "Count:number"], (its) => [
      its.reason,
      count(its.count),
    ]),
    listCard("Failures by reason", lists.failures, ["Reason:text", "Kind:", "Count:number"], (its) => [
      its.reason,
      term(its.permanence),
      count(its.count),
    ]),
  ];
}
