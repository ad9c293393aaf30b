// A profile's stacks, renumbered so that all that a stack calls comes straight after it.

/** @import { Side } from "#web/model/data" */

/**
 * @typedef {object} Links
 * @property {number} count
 * @property {Int32Array} parent -1 for a root.
 * @property {Int32Array} end The first stack that is not at or under this one.
 * @property {Int32Array} row
 */

// A profile can have a million stacks, and the first picture waits for these loops. Each is a small function, which a
// browser optimises far sooner than a large one.

/** How many stacks are at or under each saved one. @param {number[]} distances To each one's parent, or 0. */
function sizesOf(distances) {
  const sizes = new Int32Array(distances.length).fill(1);
  for (let old = distances.length - 1; old > 0; old--) if (distances[old]) sizes[old - distances[old]] += sizes[old];
  return sizes;
}

/** @param {number[]} distances */
function renumbered(distances) {
  const sizes = sizesOf(distances);
  const [parent, end, numbers] = [0, 1, 2].map(() => new Int32Array(distances.length));
  const result = { parent, end, numbers };
  for (let old = 0, nextRoot = 0; old < distances.length; old++) {
    const caller = distances[old] ? numbers[old - distances[old]] : -1;
    // Until its last child is placed, a stack's `end` is where the next one goes.
    const stack = caller < 0 ? nextRoot : end[caller];
    if (caller < 0) nextRoot += sizes[old];
    else end[caller] += sizes[old];
    numbers[old] = stack;
    parent[stack] = caller;
    end[stack] = stack + 1;
  }
  return result;
}

/** A saved column in the new order. @param {number[]} values @param {Int32Array} numbers @param {number} added */
function placed(values, numbers, added) {
  const column = new Int32Array(numbers.length);
  for (let old = 0; old < numbers.length; old++) column[numbers[old]] = values[old] + added;
  return column;
}

/** @param {Int32Array} keys @param {Int32Array} values By key. */
function lookedUp(keys, values) {
  const column = new Int32Array(keys.length);
  for (let index = 0; index < keys.length; index++) column[index] = values[keys[index]];
  return column;
}

export class Stacks {
  /** @type {Int32Array | undefined} */
  #depth;

  /** @param {Side} side */
  constructor({ saved, links }) {
    this.count = saved.parent_distances.length;
    const { parent, end, numbers } = renumbered(saved.parent_distances);
    this.parent = parent;
    this.end = end;
    /** The number here of each saved stack. */
    this.numbers = numbers;
    /** An index into the saved frames. */
    this.frame = placed(saved.stack_frames, numbers, -1);
    /** What the stack would count as if a sample ended there. */
    this.activity = placed(links.stack_activities, numbers, 0);
    this.row = lookedUp(this.frame, Int32Array.from(links.frame_rows));
    this.savedFrames = saved.frames;
  }

  /** @param {number} stack */
  isInlined(stack) {
    return this.savedFrames[this.frame[stack]].inlined;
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
