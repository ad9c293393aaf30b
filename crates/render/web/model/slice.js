// The samples that pass the user's filters, summed by stack, by activity and by function.

import { totalsOf } from "#web/model/stacks";

/** @import { Samples, Scope } from "#web/model/samples" */
/** @import { Stacks } from "#web/model/stacks" */

/** @typedef {{since: number, until: number}} Range */

const [NONE, MIXED] = [-1, -2];

export class Slice {
  /** @type {{self: Float64Array, total: Float64Array} | undefined} */
  #functions;
  /** @type {Int32Array | undefined} */
  #soleActivities;

  /**
   * @param {Stacks} stacks
   * @param {Samples} samples
   * @param {number} rowCount
   * @param {{activities: number, scope: Scope, range?: Range, exactTotals?: number[] | null}} options
   */
  constructor(stacks, samples, rowCount, { activities, scope, range, exactTotals }) {
    this.stacks = stacks;
    this.samples = samples;
    this.metric = samples.metric;
    this.rowCount = rowCount;
    this.exactTotals = exactTotals;
    const timed = samples.hasTimes ? range : undefined;
    this.isWhole = scope.thread < 0 && !scope.pid && !timed;
    this.sum = 0;
    this.self = new Float64Array(stacks.count);
    this.byActivity = new Float64Array(activities);
    /** The samples that pass. @type {number[]} */
    this.kept = [];
    for (let sample = 0; sample < samples.count; sample++) {
      const weight = samples.weight[sample];
      if (!weight || !samples.isIn(sample, scope)) continue;
      if (timed && !(samples.time[sample] >= timed.since && samples.time[sample] < timed.until)) continue;
      this.sum += weight;
      this.self[samples.stack[sample]] += weight;
      this.byActivity[samples.activity[sample]] += weight;
      this.kept.push(sample);
    }
    this.total = totalsOf(stacks, this.self);
  }

  /** @param {number} weight */
  share(weight) {
    return this.sum ? weight / this.sum : 0;
  }

  /** What all samples under a stack were doing, if they agree; else what its own frames say. @param {number} stack */
  activityOf(stack) {
    const sole = (this.#soleActivities ??= this.#findSoleActivities())[stack];
    return sole >= 0 ? sole : this.stacks.activity[stack];
  }

  /** For each stack, the one activity of all samples at or under it. */
  #findSoleActivities() {
    const [{ count, parent }, { stack, activity }] = [this.stacks, this.samples];
    const sole = new Int32Array(count).fill(NONE);
    for (const sample of this.kept) {
      const its = activity[sample];
      // Callers know already what a callee does, so each stack changes at most twice.
      for (let at = stack[sample]; at >= 0 && sole[at] !== its && sole[at] !== MIXED; at = parent[at]) {
        sole[at] = sole[at] === NONE ? its : MIXED;
      }
    }
    return sole;
  }

  /** Each row's weights. Recursion counts once in `total`. */
  get functions() {
    if (this.#functions) return this.#functions;
    const { count, row, end } = this.stacks;
    const [self, total] = [new Float64Array(this.rowCount), new Float64Array(this.rowCount)];
    const countedUntil = new Int32Array(this.rowCount);
    for (let stack = 0; stack < count; stack++) {
      self[row[stack]] += this.self[stack];
      if (stack < countedUntil[row[stack]]) continue;
      total[row[stack]] += this.total[stack];
      countedUntil[row[stack]] = end[stack];
    }
    if (this.exactTotals && this.isWhole) total.set(this.exactTotals);
    return (this.#functions = { self, total });
  }

  /** Each row's weight with that of the library code which it calls, as in `top --by own`. @param {number[]} isOwn By row. */
  charged(isOwn) {
    const { count, row, parent } = this.stacks;
    /** By stack, 1 more than the row that is charged, or NONE. It is 0 until it is needed. */
    const known = new Int32Array(count);
    const weights = new Float64Array(this.rowCount);
    for (const sample of this.kept) {
      let owner = this.samples.stack[sample];
      while (owner >= 0 && !known[owner] && !isOwn[row[owner]]) owner = parent[owner];
      const charged = owner < 0 ? NONE : known[owner] || row[owner] + 1;
      for (let at = this.samples.stack[sample]; at !== owner; at = parent[at]) known[at] = charged;
      if (charged !== NONE) weights[charged - 1] += this.samples.weight[sample];
    }
    return weights;
  }

  /** The rows that have weight, by their own. */
  hottest() {
    const { self, total } = this.functions;
    const rows = [];
    for (let row = 0; row < this.rowCount; row++) if (total[row] > 0) rows.push(row);
    return rows.sort((a, b) => self[b] - self[a] || total[b] - total[a] || a - b);
  }

  /**
   * The weight that passes between a function and each of its callers and callees, once a stack, and its own by tier.
   * @param {number} chosen
   * @param {number[]} functionRows
   * @param {number[] | undefined} frameTiers
   */
  around(chosen, functionRows, frameTiers) {
    const { count, row, parent, end, frame } = this.stacks;
    const [callers, callees, tiers] = [new Tally(), new Tally(), new Tally()];
    const calls = this.isWhole ? this.samples.calls : undefined;
    for (let stack = 0; stack < count; stack++) {
      if (frameTiers && row[stack] === chosen) tiers.add(frameTiers[frame[stack]], this.self[stack]);
      if (calls || parent[stack] < 0) continue;
      if (row[stack] === chosen) callers.addOnce(row[parent[stack]], this.total[stack], stack, end[stack]);
      if (row[parent[stack]] === chosen) callees.addOnce(row[stack], this.total[stack], stack, end[stack]);
    }
    for (const call of calls ?? []) {
      const [caller, callee] = [functionRows[call.caller - 1], functionRows[call.callee - 1]];
      if (callee === chosen) callers.add(caller, call.cost * this.samples.step);
      if (caller === chosen) callees.add(callee, call.cost * this.samples.step);
    }
    /** Calls inside a cycle count the same cost again and again. @param {Tally} tally @returns {[number, number][]} */
    const capped = (tally) => tally.sorted().map(([other, weight]) => [other, Math.min(weight, this.sum)]);
    return { callers: capped(callers), callees: capped(callees), tiers };
  }
}

/** Sums by key. @template {number | string} [Key=number] */
export class Tally {
  /** @type {Map<Key, number>} */
  #weights = new Map();
  /** @type {Map<Key, number>} */
  #countedUntil = new Map();

  /** @param {Key} key @param {number} weight */
  add(key, weight) {
    if (weight) this.#weights.set(key, (this.#weights.get(key) ?? 0) + weight);
  }

  /** @param {Key} key */
  get(key) {
    return this.#weights.get(key) ?? 0;
  }

  /**
   * Adds unless a stack above this one has counted for the key.
   * @param {Key} key @param {number} weight @param {number} stack @param {number} end
   */
  addOnce(key, weight, stack, end) {
    if (stack < (this.#countedUntil.get(key) ?? 0)) return;
    this.#countedUntil.set(key, end);
    this.add(key, weight);
  }

  /** Heaviest first. */
  sorted() {
    return [...this.#weights].sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1));
  }
}
