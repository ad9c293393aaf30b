// The stacks of one or two profiles, renumbered so that all that a stack calls comes straight after it.

/** @import { Side } from "#web/model/data" */

export class Stacks {
  /** @param {Side[]} sides */
  constructor(sides) {
    this.count = sides.reduce((sum, side) => sum + side.saved.stack_frames.length, 0);
    /** -1 for a root. */
    this.parent = new Int32Array(this.count);
    /** The first stack that is not at or under this one. */
    this.end = new Int32Array(this.count);
    this.row = new Int32Array(this.count);
    /** An index into the tiers of the stack's profile, or -1. */
    this.tier = new Int32Array(this.count);
    this.inlined = new Uint8Array(this.count);
    /** What the stack would count as if a sample ended there. */
    this.activity = new Uint16Array(this.count);
    let first = 0;
    /** For each side, the number here of each saved stack. */
    this.numbers = sides.map((side) => {
      const numbers = this.#add(side, first);
      first += numbers.length;
      return numbers;
    });
  }

  /** @param {Side} side @param {number} first */
  #add({ saved, links }, first) {
    const distances = saved.parent_distances;
    const sizes = new Int32Array(distances.length).fill(1);
    for (let old = distances.length - 1; old > 0; old--) if (distances[old]) sizes[old - distances[old]] += sizes[old];

    const numbers = new Int32Array(distances.length);
    for (let old = 0, nextRoot = first; old < distances.length; old++) {
      const parent = distances[old] ? numbers[old - distances[old]] : -1;
      // Until its last child is placed, a stack's `end` is where the next one goes.
      const stack = parent < 0 ? nextRoot : this.end[parent];
      if (parent < 0) nextRoot += sizes[old];
      else this.end[parent] += sizes[old];
      const frame = saved.stack_frames[old] - 1;
      numbers[old] = stack;
      this.parent[stack] = parent;
      this.end[stack] = stack + 1;
      this.row[stack] = links.frame_rows[frame];
      this.tier[stack] = (saved.frames[frame].tier ?? 0) - 1;
      this.inlined[stack] = Number(saved.frames[frame].inlined);
      this.activity[stack] = links.stack_activities[old];
    }
    return numbers;
  }

  /** The weight at or under each stack. @param {Float64Array} self */
  totals(self) {
    const totals = self.slice();
    for (let stack = this.count - 1; stack > 0; stack--) {
      if (this.parent[stack] >= 0) totals[this.parent[stack]] += totals[stack];
    }
    return totals;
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
