// Unpacks the data in the page, and states its types. `model::saved` and `render::report::answers` write it.

/** @import { Unit } from "#web/words" */

/** A row of a saved table, counted from 1. The answers count from 0. @typedef {number} Id */
/** @typedef {{name: string, unit: Unit, basis: "sampled" | "timed" | "exact"}} Metric */
/** @typedef {{path: string, title: string, vm: string | null, facts: [string, string][]}} Source */

/**
 * @typedef {object} Table A column that no row uses is empty.
 * @property {Id[]} stacks
 * @property {(Id | null)[]} threads
 * @property {(number | null)[]} times
 * @property {{metric: Metric, decimals: number, values: number[]}[]} weights
 * @property {{totals: unknown[], calls: {caller: Id, callee: Id, cost: number}[]} | null} graph
 */

/**
 * The fields of all kinds of JIT event.
 * @typedef {Partial<Record<"tier" | "reason" | "site" | "caller" | "callee", Id | null>
 *   & Record<"took" | "waited" | "code_bytes" | "queue" | "used", number | null>
 *   & Record<"osr" | "native" | "inlined", boolean>>} EventDetails
 */

/**
 * @typedef {object} SavedEvent
 * @property {number | null} time
 * @property {Id | null} function
 * @property {number | null} compile_id
 * @property {number} source
 * @property {string | Record<string, EventDetails>} kind
 */

/**
 * @typedef {object} Saved
 * @property {string[]} strings
 * @property {{signature: Id | null}[]} functions
 * @property {{label: Id, rank: number}[]} tiers
 * @property {{tier: Id | null, inlined: boolean}[]} frames
 * @property {number[]} parent_distances
 * @property {Id[]} stack_frames
 * @property {{name: Id}[]} threads
 * @property {Table[]} tables
 * @property {SavedEvent[]} jit
 * @property {Source[]} sources
 */

/** @typedef {{frame_rows: number[], stack_activities: number[], sample_activities: number[][]}} Links */
/** @typedef {{saved: Saved, links: Links}} Side */

/** @typedef {{name: string, value: number, share: number}} Portion */
/**
 * @typedef {object} Measure The split of one metric, over the whole run.
 * @property {Metric} metric
 * @property {string[]} vms
 * @property {(Portion & {interval: [number, number] | null, measured: boolean})[]} activities
 * @property {Portion[]} tiers
 * @property {Portion | null} kernel
 * @property {{activity: string, rule: string, share: number}[]} rules
 * @property {{activity: string, time_ns: number, share: number | null, origin: string}[]} unsampled
 * @property {string[]} notes
 * @property {boolean} is_estimated
 * @property {number[] | null} exact_totals
 */

/** @typedef {{offset: number, count: number, text: string, comments?: string[]}} Instruction */
/**
 * @typedef {object} Listing
 * @property {string} name
 * @property {number | null} row
 * @property {string} [kind]
 * @property {string} [tier]
 * @property {string} [address]
 * @property {number} count
 * @property {number} inferred
 * @property {Instruction[]} instructions
 * @property {[length: number, isCold: boolean][]} stretches
 */

/** @typedef {{kind: string, share: number | null, headline: string, evidence: string[], remedy: string}} Finding */

/**
 * @typedef {object} SeriesWarmup
 * @property {string} name
 * @property {string | null} unit
 * @property {"flat" | "warmup" | "slowdown" | "no-steady-state"} verdict
 * @property {number | null} steady_from
 * @property {number | null} steady_mean
 * @property {{start: number, end: number, mean: number}[]} segments
 */

/**
 * @typedef {object} Warmup
 * @property {SeriesWarmup[]} series
 * @property {number[][]} values
 * @property {{verdict: string, steady_from_ns: number | null} | null} jit
 * @property {number | null} steady_since
 * @property {string[]} notes
 */

/** @typedef {Record<"before" | "after" | "before_share" | "after_share" | "effect", number> & {significant: boolean}} Change */
/**
 * @typedef {object} Comparison
 * @property {[number, number]} runs
 * @property {Metric | null} metric
 * @property {Change | null} total
 * @property {number} scale
 * @property {(Change & {members: number})[]} functions
 * @property {number[]} rows
 * @property {(Change & {name: string})[]} activities
 * @property {{name: string, before: number | null, after: number | null}[]} jit
 * @property {Record<"depths" | "rows" | "before" | "after", number[]>} tree
 * @property {string[]} paths_before
 * @property {string[]} notes
 */

/**
 * @typedef {object} Palette
 * @property {{label: string, colour: string}[]} activities
 * @property {string[]} tiers
 * @property {string[]} distinct
 * @property {string} plain
 * @property {string} better
 * @property {string} worse
 */

/**
 * @typedef {object} Answers
 * @property {string[]} views
 * @property {string} start
 * @property {{names: string[], places: string[], modules: string[], of_function: number[], namesakes: [number, number][]}} rows
 * @property {Links} links
 * @property {Palette} palette
 * @property {[number, number] | null} span
 * @property {Measure[]} measures
 * @property {{findings: Finding[], rows: (number | null)[], unchecked: {kind: string, reason: string}[], notes: string[]} | null} doctor
 * @property {{deopts_known: boolean, failed_known: boolean, threshold_ns: number | null} | null} compiles
 * @property {{total: number, listings: Listing[], notes: string[]} | null} code
 * @property {Warmup | null} warmup
 * @property {string[]} losses
 * @property {string[]} notes
 * @property {string[]} timeline_notes
 */

/**
 * Reads base64 of gzip of JSON. A saved profile has three parts between colons, and its tables are the second.
 * @param {string} id
 */
async function unpack(id) {
  const text = document.getElementById(id)?.textContent ?? "";
  const binary = atob(text.includes(":") ? text.split(":", 2)[1] : text);
  const packed = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) packed[index] = binary.charCodeAt(index);
  return new Response(new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"))).json();
}

/**
 * Unpacking starts as soon as this module runs, which the page sees to while the others are still loading.
 * @type {Promise<[Answers, Saved, Comparison | undefined]>}
 */
export const unpacked = Promise.all([
  unpack("answers"),
  unpack("profile"),
  document.getElementById("baseline") ? unpack("baseline") : undefined,
]);
