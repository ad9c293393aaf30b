// Unpacks the data in the page, and states its types. `model::saved` and `render::report` write it.

import { unpack } from "#web/model/unpack";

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
 * @typedef {Partial<Record<"tier" | "reason" | "site" | "name" | "caller" | "callee", Id | null>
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
 * @property {{name: Id, signature: Id | null, line: number | null}[]} functions
 * @property {{function: Id, inlined: boolean, line: number | null}[]} frames
 * @property {number[]} parent_distances
 * @property {Id[]} stack_frames
 * @property {{name: Id, id: number | null}[]} threads
 * @property {Table[]} tables
 * @property {SavedEvent[]} jit
 * @property {Source[]} sources
 */

/** @typedef {{frame_rows: number[], stack_activities: number[], sample_activities: number[][]}} Links */
/** @typedef {{saved: Saved, links: Links, processes: Processes}} Side */

/** The word for a kind or a verdict. Its tone is a class of the style sheet. @typedef {{word: string, tone: string}} Term */
/** @typedef {{label: string, colour: string}} Swatch */

/** @typedef {{name: string, value: number, share: number}} Portion */
/**
 * @typedef {object} Split Of one metric, over the whole run.
 * @property {Metric} metric
 * @property {number} total
 * @property {string[]} vms
 * @property {(Portion & {interval: [number, number] | null})[]} activities
 * @property {Portion[]} tiers
 * @property {{activity: string, rule: string, share: number}[]} rules
 * @property {{activity: string, time_ns: number, share: number | null, origin: string}[]} unsampled
 * @property {string[]} notes
 * @property {string[]} remarks
 */
/** @typedef {Split & {is_estimated: boolean, wait_colour: string | null, exact_totals: number[] | null}} Measure */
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
 * @property {(Id | null)[]} positions
 * @property {{length: number, is_cold: boolean}[]} stretches
 */

/** @typedef {{kind: string, row: number | null, line: number | null, headline: string, evidence: string[], remedy: string}} Finding */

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
/** @typedef {{headline: string | null, series: Series[], jit: string | null, steady_since: number | null, notes: string[]}} Warmup */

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
 * @property {Paint | null} library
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
 * @typedef {object} Rows The page's one list of functions, as columns.
 * @property {string[]} names
 * @property {string[]} places
 * @property {string[]} paths
 * @property {number[]} ambiguous
 * @property {number[]} own
 * @property {number[]} of_function
 * @property {{sampled: number, logged: number}[]} namesakes
 */

/** @typedef {{row: number, line: number | null}} Place */
/** @typedef {{positions: (Place & {caller: Id | null})[], of_frame: (Id | null)[], deopts: (Place & {event: number})[]}} Lines */
/** @typedef {{row: number, path: string, is_newer: boolean, lines: [number, string][]}} Excerpt */

/** @typedef {{text: string, tone: string}} Cell */
/**
 * @typedef {object} Printed A part of a command's text. It has one of these, or is the word `gap`.
 * @property {string} [heading]
 * @property {Cell} [line]
 * @property {string} [code]
 * @property {{columns: {heading: string, kind: string}[], rows: Cell[][]}} [table]
 * @property {[label: string, tone: string, text: string]} [labelled]
 */
/** @typedef {{table: {parts: Printed[]}, titles: [number, string][], of_samples: [pid: number, rows: number][][]}} Processes */

/**
 * @typedef {object} Answers
 * @property {string[]} views
 * @property {string} start
 * @property {Rows} rows
 * @property {Links} links
 * @property {Palette} palette
 * @property {[number, number] | null} span
 * @property {Measure[]} measures
 * @property {string | null} calls
 * @property {boolean} leads_with_own
 * @property {Processes} processes
 * @property {Lines | null} lines
 * @property {Excerpt[] | null} excerpts
 * @property {{parts: Printed[]} | null} tuning
 * @property {CpuSplit | null} cpu
 * @property {{headline: string, findings: Finding[], unchecked: string[], notes: string[]} | null} doctor
 * @property {Jit | null} jit
 * @property {{total: number, is_sampled: boolean, listings: Listing[], notes: string[]} | null} code
 * @property {Warmup | null} warmup
 * @property {string[]} losses
 * @property {string[]} notes
 * @property {string[]} timeline_notes
 */

/** @param {string} id */
const block = (id) => unpack(document.getElementById(id)?.textContent ?? "");

/** @type {Promise<[Answers, Saved, Comparison | undefined]>} */
export const unpacked = Promise.all([
  block("answers"),
  block("profile"),
  document.getElementById("baseline") ? block("baseline") : undefined,
]);
