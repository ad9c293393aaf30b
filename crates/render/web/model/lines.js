// One function's weight line by line, and what each line calls.

import { Tally } from "#web/model/slice";

/** @import { Report } from "#web/model/report" */
/** @import { Slice } from "#web/model/slice" */

/** Stands for the weight whose line the input does not give. */
export const NO_LINE = 0;

export class Heat {
  self = new Tally();
  /** Recursion counts once. */
  total = new Tally();
  /** By line, the weight under each callee, and the part of that in which it was inlined. @type {Map<number, {all: Tally, inlined: Tally}>} */
  calls = new Map();

  /** @param {Report} report @param {Slice} slice @param {number} chosen A row. */
  constructor(report, slice, chosen) {
    const { count, frame, parent, end, row } = report.stacks;
    /** For each frame that has the function: its place, then those of the calls that it was inlined through. */
    const placesOf = report.side.saved.frames.map(({ line }, index) => {
      const places = report.placesAt(report.answers.lines?.of_frame[index]);
      if (!places.length) places.push({ row: report.answers.links.frame_rows[index], line });
      return places.some((place) => place.row === chosen) ? places : undefined;
    });
    /** @param {number | null} line @param {number} callee @param {number} stack @param {unknown} isInlined */
    const addCall = (line, callee, stack, isInlined) => {
      const calls = this.calls.get(line ?? NO_LINE) ?? { all: new Tally(), inlined: new Tally() };
      this.calls.set(line ?? NO_LINE, calls);
      calls.all.addOnce(callee, slice.total[stack], stack, end[stack]);
      if (isInlined) calls.inlined.addOnce(callee, slice.total[stack], stack, end[stack]);
    };

    for (let stack = 0; stack < count; stack++) {
      if (!slice.total[stack]) continue;
      const caller = parent[stack] < 0 ? undefined : placesOf[frame[parent[stack]]]?.[0];
      if (caller?.row === chosen) addCall(caller.line, row[stack], stack, report.stacks.isInlined(stack));
      placesOf[frame[stack]]?.forEach(({ row: its, line }, depth, places) => {
        if (its !== chosen) return;
        this.total.addOnce(line ?? NO_LINE, slice.total[stack], stack, end[stack]);
        if (depth === 0) this.self.add(line ?? NO_LINE, slice.self[stack]);
        else addCall(line, places[depth - 1].row, stack, true);
      });
    }
  }
}
