// What the JIT did in the chosen range, in figures and short tables.

import { el } from "#web/dom";
import { countEvents, isIn } from "#web/model/events";
import { bar, card, figure, firstOf, swatch, table } from "#web/widgets/parts";
import { count, duration, plural } from "#web/words";

/** @import { App } from "#web/app" */

const SHOWN = 6;

/** The totals, and the compilations of each tier. @param {App} app */
export function jitCard({ report, eventRange: range, thread }) {
  const known = report.answers.compiles;
  if (!known) return undefined;
  const totals = countEvents(report.events, range, report.side.saved.strings);
  const counted = (/** @type {string} */ label, /** @type {number} */ value, /** @type {boolean} */ isKnown) =>
    value || isKnown ? figure(label, count(value)) : figure(label, "–", "not recorded");
  const figures = [
    figure("Compilations", count(totals.compiled), totals.took ? `in ${duration(totals.took)}` : undefined),
    counted("Deopts", totals.deopts, known.knows_deopts),
    counted("Failures", totals.failed, known.knows_failures),
    totals.pauses > 0 && figure("GC pauses", count(totals.pauses), `in ${duration(totals.paused)}`),
  ];
  const rows = report.byRank(totals.tiers).map(([index, compiles]) => {
    const { label, colour } = report.tiers[index];
    return [[swatch(colour), label], bar([{ share: compiles / totals.compiled, colour }]), count(compiles)];
  });
  return card(
    "What the JIT did",
    thread >= 0 && "on all threads",
    el("div", "figures", figures),
    table([":", ":fill", ":number"], rows),
  );
}

/** The slowest compilations, and the reasons for trouble. @param {App} app */
export function troubleCards(app) {
  const { report, eventRange: range, matches } = app;
  const events = matches ? report.events.filter(({ row }) => matches.rows[row]) : report.events;
  const { failures, deoptReasons, lives } = countEvents(events, range, report.side.saved.strings);
  const aside = matches && "of functions that match";

  const timed = events.filter(
    (event) => event.kind === "compiled" && event.details.took && event.row >= 0 && isIn(event, range),
  );
  timed.sort((a, b) => (b.details.took ?? 0) - (a.details.took ?? 0));
  const slowest = (/** @type {typeof timed} */ some) =>
    table(
      [":name", ":faint", ":number"],
      some.map(({ row, details }) => [
        app.link(row),
        report.tiers[(details.tier ?? 0) - 1].label,
        duration(details.took ?? 0),
      ]),
    );

  const deopted = lives.filter(({ deopts }) => deopts).sort((a, b) => b.deopts - a.deopts || a.row - b.row);
  const mostDeopted = (/** @type {typeof lives} */ some) =>
    table(
      [":name", ":faint", ":number"],
      some.map(({ row, compiled, deopts }) => [app.link(row), plural(compiled, "compile"), plural(deopts, "deopt")]),
    );

  const reasons = (/** @type {[string, number][]} */ some) =>
    table(
      [":text", ":number"],
      some.map(([reason, times]) => [reason, count(times)]),
    );
  return [
    timed.length > 0 && card("Slowest compilations", aside, firstOf(timed, SHOWN, slowest)),
    deopted.length > 0 && card("Most deoptimised", aside, firstOf(deopted, SHOWN, mostDeopted)),
    deoptReasons.length > 0 && card("Deopts by reason", aside, firstOf(deoptReasons, SHOWN, reasons)),
    failures.length > 0 && card("Failures by reason", aside, firstOf(failures, SHOWN, reasons)),
  ];
}
