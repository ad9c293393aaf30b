// One function's life in the JIT, event by event.

import { el } from "#web/dom";
import { isIn } from "#web/model/events";
import { Tally } from "#web/model/slice";
import { firstOf, swatch, table } from "#web/widgets/parts";
import { bytes, count, duration, scopedParts } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { JitEvent } from "#web/model/events" */

/** @type {Record<string, string | undefined>} */
const VERBS = {
  queued: "Queued",
  compiled: "Compiled",
  failed: "Failed",
  deopt: "Deoptimised",
  discarded: "Discarded",
  excluded: "Excluded",
};

/** @param {App} app @param {number | null | undefined} id A function, as the saved data numbers them. */
const rowOf = ({ report }, id) => report.answers.rows.of_function[(id ?? 0) - 1];

/** @param {App} app @param {JitEvent} event */
const verdictOf = ({ report }, { details }) =>
  `${details.inlined ? "inlined" : "refused"}: ${report.text(details.reason)}`;

/** One compilation's decisions, refusals first. @param {App} app @param {JitEvent[]} decisions */
function inlining(app, decisions) {
  /** @param {JitEvent} event */
  function item(event) {
    const [caller, callee] = [rowOf(app, event.details.caller), rowOf(app, event.details.callee)];
    const site = caller === event.row ? "" : `, in ${scopedParts(app.report.names[caller])[1]}`;
    return el(
      "div",
      "decision",
      app.link(callee),
      el("span", event.details.inlined ? "faint" : "bad", verdictOf(app, event) + site),
    );
  }
  const sorted = () => decisions.toSorted((a, b) => Number(a.details.inlined) - Number(b.details.inlined));
  const ontoggle = () =>
    element.childElementCount === 1 && element.append(firstOf(sorted(), 30, (some) => some.map(item)));
  const inlined = decisions.filter(({ details }) => details.inlined).length;
  const element = el(
    "details",
    { ontoggle },
    el("summary", "", `${count(inlined)} inlined, ${count(decisions.length - inlined)} refused`),
  );
  return element;
}

/** What compilers decided about calls to a function, if the log tells. @param {App} app @param {number} row */
export function callsTo(app, row) {
  const isAbout = (/** @type {JitEvent} */ event) =>
    event.kind === "inlining" && rowOf(app, event.details.callee) === row;
  const decisions = app.report.events.filter((event) => isAbout(event) && isIn(event, app.eventRange));
  /** @type {Tally<string>} */
  const verdicts = new Tally();
  for (const event of decisions) {
    verdicts.add(
      [app.report.tiers[(event.details.tier ?? 0) - 1]?.label, verdictOf(app, event)].filter(Boolean).join(", "),
      1,
    );
  }
  const rows = (/** @type {[string, number][]} */ some) =>
    table(
      [":text", ":number"],
      some.map(([verdict, times]) => [verdict, count(times)]),
    );
  return decisions.length ? firstOf(verdicts.sorted(), 4, rows) : undefined;
}

/** Nothing if the function has no events in the chosen range. @param {App} app @param {number} row */
export function historyOf(app, row) {
  const { report, eventRange: range } = app;
  const namesakes = report.answers.rows.namesakes.filter(([sampled]) => sampled === row).map(([, logged]) => logged);
  const own = report.events.filter((event) => event.row === row || namesakes.includes(event.row));
  const hasOverloads = own.some(({ signature }) => signature !== own[0].signature);
  const compilationOf = (/** @type {JitEvent} */ { source, id }) => `${source}.${id}`;
  /** Inlining decisions go under the end of their compilation. @type {Map<string, JitEvent[]>} */
  const decisions = new Map();
  for (const event of own.filter(({ kind }) => kind === "inlining")) {
    if (!decisions.has(compilationOf(event))) decisions.set(compilationOf(event), []);
    decisions.get(compilationOf(event))?.push(event);
  }
  const isEnd = (/** @type {JitEvent} */ { kind, id }) => (kind === "compiled" || kind === "failed") && id !== null;
  const ended = new Set(own.filter(isEnd).map(compilationOf));
  const isShown = (/** @type {JitEvent} */ event) =>
    event.kind !== "inlining" ||
    (!ended.has(compilationOf(event)) && decisions.get(compilationOf(event))?.[0] === event);

  /** @param {JitEvent} event */
  function step(event) {
    const { kind, time, id, details } = event;
    const tier = report.tiers[(details.tier ?? 0) - 1];
    const facts = [
      hasOverloads && report.text(event.signature),
      kind !== "inlining" && report.text(details.reason),
      details.site && `at ${report.text(details.site)}`,
      details.osr && "on-stack replacement",
      details.native && "native wrapper",
      details.waited && `waited ${duration(details.waited)}`,
      details.took && `took ${duration(details.took)}`,
      details.code_bytes && `${bytes(details.code_bytes)} of code`,
    ];
    const made = (isEnd(event) || kind === "inlining") && decisions.get(compilationOf(event));
    const isTrouble = ["failed", "deopt", "excluded"].includes(kind);
    const title = el(
      "p",
      "",
      el("b", isTrouble ? "bad" : "", VERBS[kind] ?? "Inlining"),
      tier && el("span", "", swatch(tier.colour), tier.label),
      id !== null && el("span", "faint", `#${id}`),
    );
    const body = el(
      "div",
      "",
      title,
      el("div", "faint", facts.filter(Boolean).join(" · ")),
      made && inlining(app, made),
    );
    return el("li", "", el("span", "number faint", time === null ? "" : duration(time)), body);
  }
  const shown = own.filter((event) => isShown(event) && isIn(event, range));
  if (!shown.length) return undefined;
  const doubt =
    namesakes.length > 0 && el("p", "faint", "The log does not tell this function from others of its name.");
  return [doubt, firstOf(shown, 12, (some) => el("ol", "history", some.map(step)))];
}
