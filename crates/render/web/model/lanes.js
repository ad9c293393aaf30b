// Each thread's samples in the order of time, and the boxes that they make in a flame chart.

/** @import { Report } from "#web/model/report" */
/** @import { Samples, Scope } from "#web/model/samples" */
/** @import { Stacks } from "#web/model/stacks" */

/** Samples this many periods apart still make one stretch of activity, and one box. A busy machine leaves many short gaps. */
const [ACTIVITY_GAP, BOX_GAP] = [2, 20];
/** A lane stops at this many, which is about 100 MB. */
const MOST_BOXES = 4_000_000;

/** Stretches of time in order, each with a number: a stack, or else an activity or a metric. */
export class Spans {
  /** @type {number[]} */
  starts = [];
  /** @type {number[]} */
  ends = [];
  /** @type {number[]} */
  keys = [];

  /** @param {number} start @param {number} end @param {number} key */
  add(start, end, key) {
    this.starts.push(start);
    this.ends.push(end);
    this.keys.push(key);
  }

  /** The index of the first that ends after a time. @param {number} time */
  after(time) {
    let [low, high] = [0, this.ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ends[middle] > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}

export class Lane {
  weight = 0;
  /** @type {number[]} */
  samples = [];
  /** By stack, and by activity. */
  stacks = new Spans();
  activities = new Spans();
  /** By an index into the answers' measures. */
  waits = new Spans();
  /** Set once `levels` has had to stop early. */
  isCut = false;
  /** @type {Spans[] | undefined} */
  #levels;

  /** @param {string} label */
  constructor(label) {
    this.label = label;
  }

  /** The boxes of each depth. A box lasts while samples in a row have the same functions down to it. @param {Stacks} all */
  levels({ parent, row, depth: depthOf }) {
    if (this.#levels) return this.#levels;
    /** @type {Spans[]} */
    const levels = (this.#levels = []);
    /** The last sample's stack at each depth. @type {number[]} */
    const open = [];
    /** @param {number} depth @param {number} time */
    function closeFrom(depth, time) {
      for (const { ends } of levels.slice(depth, open.length)) ends[ends.length - 1] = time;
      open.length = depth;
    }
    let [boxes, reached] = [0, -Infinity];
    for (const [index, start] of this.stacks.starts.entries()) {
      if ((this.isCut = boxes > MOST_BOXES)) break;
      if (start > reached) closeFrom(0, reached);
      // Leaf first, as far as it differs from the last stack. A stack can differ only in its lines or tiers.
      const fresh = [];
      let stack = this.stacks.keys[index];
      for (; stack >= 0 && open[depthOf[stack]] !== stack; stack = parent[stack]) fresh.push(stack);
      let depth = stack < 0 ? 0 : depthOf[stack] + 1;
      while (fresh.length && row[open[depth]] === row[fresh[fresh.length - 1]]) open[depth++] = fresh.pop() ?? 0;
      closeFrom(depth, start);
      for (const stack of fresh.reverse()) {
        (levels[open.length] ??= new Spans()).add(start, start, stack);
        open.push(stack);
      }
      boxes += fresh.length;
      reached = this.stacks.ends[index];
    }
    closeFrom(0, reached);
    return levels;
  }
}

/** Those with weight and a time, earliest first. @param {Samples} samples */
function inOrder({ count, time, weight }) {
  const timed = [];
  for (let sample = 0; sample < count; sample++) if (weight[sample] && !Number.isNaN(time[sample])) timed.push(sample);
  return timed.sort((a, b) => time[a] - time[b]);
}

/** The median time between two samples of a thread. @param {Lane[]} lanes @param {Samples} samples */
function periodOf(lanes, { time }) {
  const gaps = lanes.flatMap(({ samples }) => samples.slice(1).map((next, index) => time[next] - time[samples[index]]));
  return Float64Array.from(gaps).sort()[gaps.length >> 1] || 1;
}

/** Turns a lane's samples into stretches. @param {Lane} lane @param {Samples} samples @param {number} period */
function stretch(lane, { time, weight, stack, activity, metric }, period) {
  lane.samples.forEach((sample, index) => {
    const length = metric.unit === "nanoseconds" ? weight[sample] : period;
    const [start, next] = [time[sample], time[lane.samples[index + 1]] ?? Infinity];
    /** @param {number} gap */
    const endWith = (gap) => (next - start <= (metric.basis === "sampled" ? gap : 1) * length ? next : start + length);
    lane.stacks.add(start, endWith(BOX_GAP), stack[sample]);
    lane.activities.add(start, endWith(ACTIVITY_GAP), activity[sample]);
  });
}

/** The busiest first, and last those that only waited. @param {Report} report @param {Samples} samples @param {Scope} scope */
export function lanesOf(report, samples, scope) {
  /** @type {Map<string, Lane>} */
  const lanes = new Map();
  /** @param {Samples} from @param {number} sample */
  function laneOf({ pid, savedThread, table }, sample) {
    // Without threads, each file is of one: a worker of Node has its own.
    const key = `${pid[sample]} ${savedThread[sample] || `table ${table[sample]}`}`;
    let lane = lanes.get(key);
    if (lane) return lane;
    const thread = report.text(report.side.saved.threads[savedThread[sample] - 1]?.name);
    const process = samples.processes.size > 1 && pid[sample] && report.processLabel(pid[sample]);
    lanes.set(key, (lane = new Lane([thread, process].filter(Boolean).join(" · ") || `thread ${lanes.size + 1}`)));
    return lane;
  }
  for (const sample of inOrder(samples).filter((its) => samples.isIn(its, scope))) {
    const lane = laneOf(samples, sample);
    lane.samples.push(sample);
    lane.weight += samples.weight[sample];
  }
  const period = periodOf([...lanes.values()], samples);
  for (const lane of lanes.values()) stretch(lane, samples, period);

  const waits = report.answers.measures.flatMap(({ wait_colour: colour }, metric) => {
    if (!colour) return [];
    const from = report.samplesOf(metric);
    const wanted = inOrder(from).filter((its) => from.isIn(its, scope));
    return wanted.map((its) => ({ lane: laneOf(from, its), start: from.time[its], length: from.weight[its], metric }));
  });
  waits.sort((a, b) => a.start - b.start);
  for (const { lane, start, length, metric } of waits) lane.waits.add(start, start + length, metric);
  return [...lanes.values()].sort((a, b) => b.weight - a.weight);
}
