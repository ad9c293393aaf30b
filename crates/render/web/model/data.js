// Unpacks the data in the page, and states its types. `model::saved` and `render::report` write it.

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
 * @property {{inlined: boolean}[]} frames
 * @property {number[]} parent_distances
 * @property {Id[]} stack_frames
 * @property {{name: Id}[]} threads
 * @property {Table[]} tables
 * @property {SavedEvent[]} jit
 * @property {Source[]} sources
 */

/** @typedef {{frame_rows: number[], stack_activities: number[], sample_activities: number[][]}} Links */
/** @typedef {{saved: Saved, links: Links}} Side */

/** The word for a kind or a verdict. Its tone is a class of the style sheet. @typedef {{word: string, tone: string}} Term */
/** @typedef {{label: string, colour: string}} Swatch */

/** @typedef {{name: string, value: number, share: number}} Portion */
/**
 * @typedef {object} Split Of one metric, over the whole run.
 * @property {Metric} metric
 * @property {string[]} vms
 * @property {(Portion & {interval: [number, number] | null})[]} activities
 * @property {Portion[]} tiers
 * @property {{activity: string, rule: string, share: number}[]} rules
 * @property {{activity: string, time_ns: number, share: number | null, origin: string}[]} unsampled
 * @property {string[]} notes
 * @property {string[]} remarks
 */
/** @typedef {Split & {is_estimated: boolean, exact_totals: number[] | null}} Measure */
/** @typedef {Split & {headline: string}} CpuSplit */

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
 * @property {{length: number, is_cold: boolean}[]} stretches
 */

/** @typedef {{kind: string, row: number | null, headline: string, evidence: string[], remedy: string}} Finding */

/** @typedef {{term: Term | null, permanence: Term | null, is_thrown_away: boolean}} Meaning */
/**
 * @typedef {object} Jit The lists are in the order of `compiles`, over the whole run.
 * @property {boolean} failed_known
 * @property {boolean} deopts_known
 * @property {number | null} threshold_ns
 * @property {Record<"thrown_away" | "inlined" | "refused" | "osr" | "at_least" | "unknown" | "code_cache_was_full", string>} words
 * @property {Meaning[]} meanings
 * @property {number[]} of_event For each saved event, an index into `meanings`.
 * @property {string[]} levels
 * @property {{reason: string, permanence: Term}[]} failures
 * @property {{function: Id, distinction: string | null}[]} deoptimised
 * @property {string[]} deopt_reasons
 */

/**
 * @typedef {object} Series Iteration times.
 * @property {string} name
 * @property {Term} verdict
 * @property {string} sentence
 * @property {number | null} steady_from
 * @property {string | null} steady_mean
 * @property {number} ceiling
 * @property {string} colour
 * @property {{start: number, end: number, mean: number, colour: string | null}[]} segments
 * @property {number[]} values
 */
/** @typedef {{series: Series[], jit: string | null, steady_since: number | null, notes: string[]}} Warmup */

/** @typedef {Record<"before" | "after" | "before_share" | "after_share" | "effect", number> & {significant: boolean}} Change */
/** @typedef {Change & {verdict: Term}} Judged */
/** The fills and inks are for evenly spaced changes, from gone to new. @typedef {{verdict: string, fills: string[], inks: string[]}} Look */
/**
 * @typedef {object} ChangeGraph The columns are the stacks of both sides, depth first.
 * @property {number[]} depths
 * @property {number[]} rows
 * @property {number[]} before
 * @property {number[]} after
 * @property {number[]} top_down Indices into `looks`.
 * @property {{rows: number[], significant: number, noise: number}} bottom_up The look of those rows, and of the others.
 * @property {Look[]} looks
 * @property {Swatch[]} legend
 */
/**
 * @typedef {object} Comparison
 * @property {string} headline
 * @property {string[]} about_runs
 * @property {[number, number]} runs
 * @property {Metric | null} metric
 * @property {(Change & {relative: string, significance: string}) | null} total
 * @property {number} scale
 * @property {string | null} about_scale
 * @property {(Judged & {row: number, members: number})[]} functions
 * @property {boolean} by_own
 * @property {(Judged & {row: number})[]} totals
 * @property {string[][]} findings
 * @property {(Judged & {name: string})[]} activities
 * @property {string[][]} jit
 * @property {ChangeGraph | null} graph
 * @property {Record<"new" | "gone" | "within_noise", string>} words
 * @property {string[]} paths_before
 * @property {string[]} losses
 * @property {string[]} notes
 */

/** A flame graph has the `tint` in its legend, and the `shades` on its frames. @typedef {Swatch & {tint: string, shades: string[]}} Paint */
/** @typedef {{paints: Paint[], of_frame: number[]}} FramePaints */
/**
 * @typedef {object} Palette
 * @property {Paint[]} activities
 * @property {Swatch[]} tiers
 * @property {FramePaints | null} by_tier
 * @property {FramePaints | null} by_module
 * @property {Swatch} deopts
 * @property {Swatch} failures
 * @property {Swatch} code_cache_full
 * @property {string} pauses
 * @property {string} gauge
 * @property {string} plain
 */

/**
 * @typedef {object} Answers
 * @property {string[]} views
 * @property {string} start
 * @property {{names: string[], places: string[], modules: string[], of_function: number[], namesakes: {sampled: number, logged: number}[]}} rows
 * @property {Links} links
 * @property {Palette} palette
 * @property {[number, number] | null} span
 * @property {Measure[]} measures
 * @property {CpuSplit | null} cpu
 * @property {{headline: string, findings: Finding[], unchecked: string[], notes: string[]} | null} doctor
 * @property {Jit | null} jit
 * @property {{total: number, is_sampled: boolean, listings: Listing[], notes: string[]} | null} code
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
