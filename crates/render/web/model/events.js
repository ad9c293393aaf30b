// The JIT's events, flattened, and their sums over a range of time. What an event is called and what it counts as, and
// the order of the sums, come from `render::report::jit`.

import { Tally } from "#web/model/slice";

/** @import { Answers, EventDetails, Id, Jit, Meaning, Saved } from "#web/model/data" */
/** @import { Range } from "#web/model/slice" */

/**
 * @typedef {object} JitEvent
 * @property {string} kind As the saved tables name it.
 * @property {Meaning | undefined} meaning
 * @property {number} index Its place in the saved table.
 * @property {number | null} time
 * @property {Id | null} about Its function.
 * @property {number} row -1 if it is about no function.
 * @property {number | null} id The VM's number for the compilation.
 * @property {number} source
 * @property {Id | null} signature A saved string, which tells overloads apart.
 * @property {EventDetails} details
 */

/** In order of time, and then those with none in their file's order. @param {Saved} saved @param {Answers} answers */
export function eventsOf(saved, { rows, jit }) {
  /** @type {JitEvent[]} */
  const events = saved.jit.map(({ kind, time, function: about, compile_id: id, source }, index) => {
    const [name, details] = typeof kind === "string" ? [kind, {}] : Object.entries(kind)[0];
    const row = about ? rows.of_function[about - 1] : -1;
    const signature = about && saved.functions[about - 1].signature;
    const meaning = jit?.meanings[jit.of_event[index]];
    return { kind: name, meaning, index, time, about, row, id, source, signature, details };
  });
  return events.sort((a, b) => (a.time ?? Number.MAX_VALUE) - (b.time ?? Number.MAX_VALUE));
}

/** @param {JitEvent} event @param {Range | undefined} range */
export const isIn = ({ time }, range) => !range || (time !== null && time >= range.since && time < range.until);

/** The sums of some events. */
export class Counts {
  compiled = 0;
  failed = 0;
  deopts = 0;
  thrownAway = 0;
  /** The time of the compilations. */
  took = 0;
  /** That of the last compilation. @type {Id} */
  tier = 0;
  pauses = 0;
  paused = 0;
  cacheFull = 0;

  /** @param {JitEvent} event */
  add({ kind, meaning, details }) {
    if (kind === "compiled") {
      this.compiled++;
      this.took += details.took ?? 0;
      this.tier = details.tier ?? 0;
    } else if (kind === "gc_pause") {
      this.pauses++;
      this.paused += details.took ?? 0;
    } else if (kind === "failed") this.failed++;
    else if (kind === "deopt") this.deopts++;
    else if (kind === "code_cache_full") this.cacheFull++;
    if (meaning?.is_thrown_away) this.thrownAway++;
  }
}

/** @param {JitEvent[]} events */
export function countAll(events) {
  const counts = new Counts();
  for (const event of events) counts.add(event);
  return counts;
}

/**
 * The counts of each row or each function that was compiled, failed or deoptimised.
 * @param {JitEvent[]} events @param {"row" | "about"} key
 */
export function countBy(events, key) {
  /** @type {Map<number | null, Counts>} */
  const all = new Map();
  for (const event of events) {
    if (event.about === null || !["compiled", "failed", "deopt"].includes(event.kind)) continue;
    let counts = all.get(event[key]);
    if (!counts) all.set(event[key], (counts = new Counts()));
    counts.add(event);
  }
  return /** @type {Map<number, Counts>} */ (all);
}

/**
 * The lists of `compiles`, for some of the events. Each starts in the order that `compiles` has for the whole run.
 * For a part of the run it is sorted again by its numbers, and ties keep that order.
 * @param {Jit} jit @param {JitEvent[]} events @param {string[]} strings @param {boolean} isPart
 */
export function listsOf(jit, events, strings, isPart) {
  /** @type {Tally<string>[]} */
  const [failed, deopts] = [new Tally(), new Tally()];
  for (const { kind, meaning, details } of events) {
    if (!details.reason) continue;
    if (kind === "failed") failed.add(`${meaning?.permanence?.word} ${strings[details.reason - 1]}`, 1);
    if (kind === "deopt") deopts.add(strings[details.reason - 1], 1);
  }
  const byFunction = countBy(events, "about");

  const failures = jit.failures.map((its) => ({ ...its, count: failed.get(`${its.permanence.word} ${its.reason}`) }));
  const reasons = jit.deopt_reasons.map((reason) => ({ reason, count: deopts.get(reason) }));
  const deoptimised = jit.deoptimised.map((its) => {
    const counts = byFunction.get(its.function);
    return { ...its, count: counts?.deopts ?? 0, thrownAway: counts?.thrownAway ?? 0 };
  });
  if (isPart) {
    for (const list of [failures, reasons]) list.sort((a, b) => b.count - a.count);
    deoptimised.sort((a, b) => b.thrownAway - a.thrownAway || b.count - a.count);
  }
  const slowest = events.filter(({ kind, details }) => kind === "compiled" && details.took !== null);
  return {
    slowest: slowest.sort((a, b) => (b.details.took ?? 0) - (a.details.took ?? 0) || a.index - b.index),
    failures: failures.filter(({ count }) => count),
    reasons: reasons.filter(({ count }) => count),
    deoptimised: deoptimised.filter(({ count }) => count),
  };
}
