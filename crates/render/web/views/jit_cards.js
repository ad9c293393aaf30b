// What the JIT did in the chosen range, in figures and short tables.

import { el } from "#web/dom";
import { countEvents, isIn } from "#web/model/events";
import { bar, button, card, figure, firstOf, swatch, table } from "#web/widgets/parts";
import { count, duration, plural } from "#web/words";

/** @import { App } from "#web/app" */

const SHOWN = 6;

/** @param {App} app */
function settling(app) {
  const { answers, axis } = app.report;
  const { jit, steady_since: since } = answers.warmup ?? {};
  if (!jit) return undefined;
  if (jit.steady_from_ns === null) return el("p", "", "The JIT was still at work near the end of the run.");
  if (jit.verdict === "flat") return el("p", "", "The JIT's work was steady from the start.");
  const cut =
    since && axis
      ? button("Show only the steady part", () => app.setRange({ since, until: axis.until }), "link")
      : undefined;
  return el("p", "", `The JIT's work settled at ${duration(jit.steady_from_ns)}. `, cut);
}

/** The totals, and the compilations of each tier. @param {App} app */
export function jitCard(app) {
  const { report, eventRange: range, thread } = app;
  const known = report.answers.compiles;
  if (!known) return undefined;
  const totals = countEvents(report.events, range, report.side.saved.strings);
  const counted = (/** @type {string} */ label, /** @type {number} */ value, /** @type {boolean} */ isKnown) =>
    isKnown
      ? figure(label, count(value))
      : value
        ? figure(label, count(value), "or more")
        : figure(label, "–", "not recorded");
  const figures = [
    figure("Compilations", count(totals.compiled), totals.took ? `in ${duration(totals.took)}` : undefined),
    counted("Deopts", totals.deopts, known.deopts_known),
    counted("Failures", totals.failed, known.failed_known),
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
    known.threshold_ns
      ? el("p", "faint", `Compilations quicker than ${duration(known.threshold_ns)} were not recorded.`)
      : undefined,
    settling(app),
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
