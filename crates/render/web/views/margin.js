// What stands beside a function's lines: findings, deoptimisations, calls with their inlining, and machine code.

import { el } from "#web/dom";
import { verdictOf } from "#web/history";
import { isIn } from "#web/model/events";
import { NO_LINE } from "#web/model/lines";
import { findingOf } from "#web/views/findings";
import { kindOf, listing } from "#web/widgets/listing";
import { count, percent, plural } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Listing } from "#web/model/data" */
/** @import { JitEvent } from "#web/model/events" */
/** @import { Heat } from "#web/model/lines" */
/** @import { Slice } from "#web/model/slice" */

/** Elements by the line that they are about. */
class ByLine {
  /** @type {Map<number, HTMLElement[]>} */
  all = new Map();

  /** @param {number | null} line @param {HTMLElement} element */
  add(line, element) {
    const known = this.all.get(line ?? NO_LINE);
    if (known) known.push(element);
    else this.all.set(line ?? NO_LINE, [element]);
  }
}

/** @param {App} app @param {number} row @param {ByLine} notes */
function addDeopts({ report, eventRange }, row, notes) {
  const lineOf = new Map(
    report.answers.lines?.deopts.filter((its) => its.row === row).map((its) => [its.event, its.line]),
  );
  const alike = Map.groupBy(
    report.events.filter((event) => lineOf.has(event.index) && isIn(event, eventRange)),
    ({ index, meaning, details }) => [lineOf.get(index), meaning?.term?.word, details.reason].join(),
  );
  for (const events of [...alike.values()].sort((a, b) => b.length - a.length)) {
    const [{ index, meaning, details }] = events;
    const word = el("span", `badge ${meaning?.term?.tone}`, `${meaning?.term?.word} × ${count(events.length)}`);
    notes.add(
      lineOf.get(index) ?? null,
      el("div", { title: report.text(details.site) }, word, " ", report.text(details.reason)),
    );
  }
}

/** For each callee, what the highest tier that met it decided. @param {App} app @param {number} row */
function decisionsIn({ report, eventRange }, row) {
  /** @param {JitEvent} event */
  const rankOf = ({ details }) => report.levels.findIndex(({ label }) => label === report.tier(details.tier)?.label);
  /** @type {Map<number, JitEvent[]>} */
  const decisions = new Map();
  for (const event of report.events) {
    if (event.kind !== "inlining" || report.rowOf(event.details.caller) !== row || !isIn(event, eventRange)) continue;
    const callee = report.rowOf(event.details.callee);
    const known = decisions.get(callee);
    if (!known || rankOf(event) > rankOf(known[0])) decisions.set(callee, [event]);
    else if (rankOf(event) === rankOf(known[0])) known.push(event);
  }
  return decisions;
}

/**
 * A log names the callee of a decision and not its line, so the samples place it.
 * @param {App} app @param {Slice} slice @param {number} row @param {Heat} heat @param {ByLine} notes
 */
function addCalls(app, slice, row, heat, notes) {
  const decisions = decisionsIn(app, row);
  /** @param {number} callee */
  function verdictsOn(callee) {
    const distinct = new Map(decisions.get(callee)?.map((event) => [verdictOf(app, event), event]));
    return [...distinct].map(([words, { meaning, details }]) =>
      el(
        "span",
        `verdict ${meaning?.term?.tone}`,
        [app.report.tier(details.tier)?.label, words].filter(Boolean).join(", "),
      ),
    );
  }
  const unplaced = new Set(decisions.keys());
  for (const [line, { all, inlined }] of heat.calls) {
    for (const [callee, weight] of all.sorted()) {
      unplaced.delete(callee);
      const part = inlined.get(callee) / weight;
      const how =
        part > 0 && el("span", "badge", part < 0.95 ? `${Math.max(1, Math.round(part * 100))}% inlined` : "inlined");
      notes.add(
        line,
        el("div", "call", el("span", "faint", percent(slice.share(weight))), app.link(callee), how, verdictsOn(callee)),
      );
    }
  }
  for (const callee of unplaced) notes.add(NO_LINE, el("div", "call", app.link(callee), verdictsOn(callee)));
}

/** Some of a listing's instructions, which are made when first unfolded. @param {App} app @param {Listing} code @param {Listing} part @param {number} row */
function folded({ report }, code, part, row) {
  const counted = part.instructions.reduce((sum, its) => sum + its.count, 0);
  const where = code.row === row ? kindOf(code) : `inlined into ${code.name}`;
  const summary = `${plural(part.instructions.length, "instruction")}, ${percent(counted / (report.answers.code?.total || 1))} · ${where}`;
  const ontoggle = () => element.childElementCount > 1 || element.append(listing(part));
  const element = el("details", { class: "machine", ontoggle }, el("summary", "", summary));
  return element;
}

/** Each line's instructions, in the code in which they were sampled. @param {App} app @param {number} row @param {ByLine} below */
function addMachineCode(app, row, below) {
  for (const code of app.report.answers.code?.listings ?? []) {
    /** @param {number} index */
    const lineOf = (index) => app.report.placesAt(code.positions[index]).find((its) => its.row === row)?.line;
    const byLine = Map.groupBy(code.instructions, (_, index) => lineOf(index));
    // These instructions are of other functions.
    byLine.delete(undefined);
    for (const [line = null, instructions] of byLine) {
      if (!instructions.some((its) => its.count)) continue;
      const stretches = [{ length: instructions.length, is_cold: false }];
      below.add(line, folded(app, code, { ...code, instructions, stretches }, row));
    }
    if (code.row === row && code.instructions.length && !byLine.size) below.add(NO_LINE, folded(app, code, code, row));
  }
}

/** What goes beside each line, and what goes under it. @param {App} app @param {Slice} slice @param {number} row @param {Heat} heat */
export function marginOf(app, slice, row, heat) {
  const [beside, below] = [new ByLine(), new ByLine()];
  addDeopts(app, row, beside);
  addCalls(app, slice, row, heat, beside);
  for (const finding of app.report.answers.doctor?.findings.filter((its) => its.row === row && its.line) ?? []) {
    below.add(finding.line, findingOf(finding));
  }
  addMachineCode(app, row, below);
  return { beside: beside.all, below: below.all };
}
