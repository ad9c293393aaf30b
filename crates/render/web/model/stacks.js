// A profile's stacks, renumbered so that all that a stack calls comes straight after it.

/** @import { Side } from "#web/model/data" */

/**
 * @typedef {object} Links
 * @property {number} count
 * @property {Int32Array} parent -1 for a root.
 * @property {Int32Array} end The first stack that is not at or under this one.
 * @property {Int32Array} row
 */

export class Stacks {
  /** @type {Int32Array | undefined} */
  #depth;

  /** @param {Side} side */
  constructor({ saved, links }) {
    const distances = saved.parent_distances;
    const count = (this.count = distances.length);
    this.parent = new Int32Array(count);
    this.end = new Int32Array(count);
    this.row = new Int32Array(count);
    /** An index into the saved frames. */
    this.frame = new Int32Array(count);
    this.inlined = new Uint8Array(count);
    /** What the stack would count as if a sample ended there. */
    this.activity = new Uint16Array(count);
    /** The number here of each saved stack. */
    this.numbers = new Int32Array(count);

    const sizes = new Int32Array(count).fill(1);
    for (let old = count - 1; old > 0; old--) if (distances[old]) sizes[old - distances[old]] += sizes[old];
    for (let old = 0, nextRoot = 0; old < count; old++) {
      /** @type {number} */
      const parent = distances[old] ? this.numbers[old - distances[old]] : -1;
      // Until its last child is placed, a stack's `end` is where the next one goes.
      const stack = parent < 0 ? nextRoot : this.end[parent];
      if (parent < 0) nextRoot += sizes[old];
      else this.end[parent] += sizes[old];
      const frame = saved.stack_frames[old] - 1;
      this.numbers[old] = stack;
      this.parent[stack] = parent;
      this.end[stack] = stack + 1;
      this.row[stack] = links.frame_rows[frame];
      this.frame[stack] = frame;
      this.inlined[stack] = Number(saved.frames[frame].inlined);
      this.activity[stack] = links.stack_activities[old];
    }
  }

  /** For each stack, how many frames are above its own. */
  get depth() {
    if (this.#depth) return this.#depth;
    const depth = (this.#depth = new Int32Array(this.count));
    this.parent.forEach((parent, stack) => (depth[stack] = parent < 0 ? 0 : depth[parent] + 1));
    return depth;
  }

  /** `self`, less the stacks that have no frame in `rows`. @param {Float64Array} self @param {Uint8Array} rows */
  through(self, rows) {
    const kept = new Float64Array(this.count);
    for (let stack = 0, end = 0; stack < this.count; stack++) {
      if (stack >= end && rows[this.row[stack]]) end = this.end[stack];
      if (stack < end) kept[stack] = self[stack];
    }
    return kept;
  }
}

/** Of a tree that is listed depth first. @param {number[]} depths @param {number[]} rows @returns {Links} */
export function linksOf(depths, rows) {
  const count = depths.length;
  const [parent, end] = [new Int32Array(count), new Int32Array(count).fill(count)];
  /** @type {number[]} */
  const path = [];
  depths.forEach((depth, stack) => {
    for (const finished of path.splice(depth)) end[finished] = stack;
    parent[stack] = path.at(-1) ?? -1;
    path.push(stack);
  });
  return { count, parent, end, row: Int32Array.from(rows) };
}

/** The weight at or under each stack. @param {Links} links @param {Float64Array} self */
export function totalsOf({ count, parent }, self) {
  const totals = self.slice();
  for (let stack = count - 1; stack > 0; stack--) if (parent[stack] >= 0) totals[parent[stack]] += totals[stack];
  return totals;
}
