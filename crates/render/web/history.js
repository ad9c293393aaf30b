// One function's life in the JIT, event by event.

import { el } from "#web/dom";
import { isIn } from "#web/model/events";
import { firstOf, swatch } from "#web/widgets/parts";
import { bytes, count, duration } from "#web/words";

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

/** @param {App} app @param {JitEvent[]} decisions */
function inlining(app, decisions) {
  const { report } = app;
  const inlined = decisions.filter(({ details }) => details.inlined).length;
  const item = (/** @type {JitEvent} */ { details }) => {
    const row = report.side.links.function_rows[(details.callee ?? 0) - 1];
    const verdict = el(
      "span",
      details.inlined ? "faint" : "bad",
      `${details.inlined ? "inlined" : "refused"}: ${report.text(details.reason)}`,
    );
    return el("div", "decision", app.link(row), verdict);
  };
  const refusedFirst = decisions.toSorted((a, b) => Number(a.details.inlined) - Number(b.details.inlined));
  const ontoggle = () =>
    element.childElementCount === 1 && element.append(firstOf(refusedFirst, 30, (some) => some.map(item)));
  const element = el(
    "details",
    { ontoggle },
    el("summary", "", `${count(inlined)} inlined, ${count(decisions.length - inlined)} refused`),
  );
  return element;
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
