// The JIT's events, flattened, and their counts over a range of time.

import { Tally } from "#web/model/slice";

/** @import { EventDetails, Saved } from "#web/model/data" */
/** @import { Range } from "#web/model/slice" */

/**
 * @typedef {object} JitEvent
 * @property {string} kind The name of a `JitKind`, in snake case.
 * @property {number | null} time
 * @property {number} row -1 if it is about no function.
 * @property {number | null} id The VM's number for the compilation.
 * @property {number} source
 * @property {number | null} signature A saved string, which tells overloads apart.
 * @property {EventDetails} details
 */

/** In order of time; events with none keep their place in the file. @param {Saved} saved @param {number[]} rows @returns {JitEvent[]} */
export function eventsOf(saved, rows) {
  let lastTime = 0;
  const events = saved.jit.map(({ kind, time, function: about, compile_id: id, source }) => {
    const [name, details] = typeof kind === "string" ? [kind, {}] : Object.entries(kind)[0];
    const row = about ? rows[about - 1] : -1;
    const signature = about && saved.functions[about - 1].signature;
    return { kind: name, time, row, id, source, signature, details, order: (lastTime = time ?? lastTime) };
  });
  return events.sort((a, b) => a.order - b.order);
}

/** @param {JitEvent} event @param {Range | undefined} range */
export const isIn = ({ time }, range) => !range || (time !== null && time >= range.since && time < range.until);

/** @typedef {{row: number, compiled: number, failed: number, deopts: number, took: number, tier: number}} Life */

/** @param {JitEvent[]} events @param {Range | undefined} range @param {string[]} strings */
export function countEvents(events, range, strings) {
  const all = { compiled: 0, failed: 0, deopts: 0, took: 0, pauses: 0, paused: 0 };
  const tiers = new Tally();
  /** @type {Record<"failed" | "deopts", Tally<string>>} */
  const reasons = { failed: new Tally(), deopts: new Tally() };
  /** @type {Map<number, Life>} */
  const lives = new Map();
  for (const event of events) {
    const { kind, row, details } = event;
    if (!isIn(event, range)) continue;
    if (kind === "gc_pause") {
      all.pauses++;
      all.paused += details.took ?? 0;
    }
    const field = kind === "compiled" || kind === "failed" ? kind : kind === "deopt" ? "deopts" : undefined;
    if (!field) continue;
    const life = lives.get(row) ?? { row, compiled: 0, failed: 0, deopts: 0, took: 0, tier: -1 };
    if (row >= 0) lives.set(row, life);
    for (const counts of [all, life]) {
      counts[field]++;
      counts.took += details.took ?? 0;
    }
    if (field === "compiled") tiers.add((life.tier = (details.tier ?? 0) - 1), 1);
    else reasons[field].add(details.reason ? strings[details.reason - 1] : "no reason given", 1);
  }
  const [failures, deoptReasons] = [reasons.failed.sorted(), reasons.deopts.sorted()];
  return { ...all, tiers: tiers.sorted(), failures, deoptReasons, lives: [...lives.values()] };
}
