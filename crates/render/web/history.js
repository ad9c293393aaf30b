// One function's life in the JIT, event by event.

import { el } from "#web/dom";
import { isIn } from "#web/model/events";
import { Tally } from "#web/model/slice";
import { firstOf, swatch, table, term } from "#web/widgets/parts";
import { bytes, count, duration, scopedParts } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Jit } from "#web/model/data" */
/** @import { JitEvent } from "#web/model/events" */

/** @param {App} app @param {JitEvent} decision */
export const verdictOf = ({ report }, { meaning, details }) => `${meaning?.term?.word}: ${report.text(details.reason)}`;

/** @param {JitEvent} event */
const compilationOf = ({ source, id }) => `${source}.${id}`;

/** @param {JitEvent} event */
const endsCompilation = ({ kind, id }) => (kind === "compiled" || kind === "failed") && id !== null;

/** @param {App} app @param {JitEvent} event */
function decisionOf(app, event) {
  const { report } = app;
  const [caller, callee] = [report.rowOf(event.details.caller), report.rowOf(event.details.callee)];
  const site = caller === event.row ? "" : `, in ${scopedParts(report.names[caller])[1]}`;
  return el("div", "decision", app.link(callee), el("span", event.meaning?.term?.tone, verdictOf(app, event) + site));
}

/** One compilation's decisions, refusals first. @param {App} app @param {Jit} jit @param {JitEvent[]} decisions */
function inlining(app, { words }, decisions) {
  const inlined = decisions.filter(({ details }) => details.inlined);
  const refused = decisions.filter(({ details }) => !details.inlined);
  const summary = `${count(inlined.length)} ${words.inlined}, ${count(refused.length)} ${words.refused}`;
  // There can be thousands, so they are made when first unfolded.
  function ontoggle() {
    if (element.childElementCount > 1) return;
    element.append(firstOf([...refused, ...inlined], 30, (some) => some.map((event) => decisionOf(app, event))));
  }
  const element = el("details", { ontoggle }, el("summary", "", summary));
  return element;
}

/** What compilers decided about calls to a function, if the log tells. @param {App} app @param {number} row */
export function callsTo(app, row) {
  const { report, eventRange: range } = app;
  /** @type {Tally<string>} */
  const verdicts = new Tally();
  for (const event of report.events) {
    if (event.kind !== "inlining" || report.rowOf(event.details.callee) !== row || !isIn(event, range)) continue;
    verdicts.add([report.tier(event.details.tier)?.label, verdictOf(app, event)].filter(Boolean).join(", "), 1);
  }
  const rows = verdicts.sorted().map(([verdict, times]) => [verdict, count(times)]);
  return rows.length ? firstOf(rows, 4, (some) => table([":text", ":number"], some)) : undefined;
}

/** @param {App} app @param {JitEvent} event */
function factsOf({ report }, { kind, meaning, details }) {
  return [
    meaning?.permanence?.word,
    kind !== "inlining" && report.text(details.reason),
    details.site && `at ${report.text(details.site)}`,
    details.native && "native wrapper",
    details.waited && `waited ${duration(details.waited)}`,
    details.took && `took ${duration(details.took)}`,
    details.code_bytes && `${bytes(details.code_bytes)} of code`,
  ];
}

/** The event's level, as `compiles` writes it. @param {App} app @param {Jit} jit @param {JitEvent} event */
export function levelOf({ report }, { words }, { details }) {
  const tier = report.tier(details.tier);
  return tier && el("span", "", swatch(tier.colour), tier.label, details.osr && ` ${words.osr}`);
}

/** Nothing if the function has no events in the chosen range. @param {App} app @param {Jit} jit @param {number} row */
export function historyOf(app, jit, row) {
  const { report, eventRange: range } = app;
  const namesakes = report.answers.rows.namesakes.filter(({ sampled }) => sampled === row).map(({ logged }) => logged);
  const own = report.events.filter((event) => event.row === row || namesakes.includes(event.row));
  const hasOverloads = own.some(({ signature }) => signature !== own[0].signature);
  /** @type {Map<string, JitEvent[]>} */
  const decisions = new Map();
  for (const event of own.filter(({ kind }) => kind === "inlining")) {
    if (!decisions.has(compilationOf(event))) decisions.set(compilationOf(event), []);
    decisions.get(compilationOf(event))?.push(event);
  }
  const ended = new Set(own.filter(endsCompilation).map(compilationOf));

  /**
   * Inlining decisions go under the end of their compilation. If the log has no end, the first stands for them all.
   * @param {JitEvent} event
   */
  function isShown(event) {
    if (event.kind !== "inlining") return true;
    return !ended.has(compilationOf(event)) && decisions.get(compilationOf(event))?.[0] === event;
  }

  /** @param {JitEvent} event */
  function step(event) {
    const { kind, meaning, time, id } = event;
    const name = kind === "inlining" || !meaning?.term ? kind : term(meaning.term);
    const title = el(
      "p",
      "",
      el("b", "", name),
      levelOf(app, jit, event),
      id !== null && el("span", "faint", `#${id}`),
    );
    const facts = [hasOverloads && report.text(event.signature), ...factsOf(app, event)].filter(Boolean).join(" · ");
    const made = (endsCompilation(event) || kind === "inlining") && decisions.get(compilationOf(event));
    const body = el("div", "", title, el("div", "faint", facts), made && inlining(app, jit, made));
    return el("li", "", el("span", "number faint", time === null ? "" : duration(time)), body);
  }

  const shown = own.filter((event) => isShown(event) && isIn(event, range));
  if (!shown.length) return undefined;
  const doubt =
    namesakes.length > 0 && el("p", "faint", "The log does not tell this function from others of its name.");
  return [doubt, firstOf(shown, 12, (some) => el("ol", "history", some.map(step)))];
}
