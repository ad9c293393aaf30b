// The samples of one metric, as columns.

/** @import { Metric, Side } from "#web/model/data" */

/** An index into the threads or -1, and a process id or 0, where those stand for all. @typedef {{thread: number, pid: number}} Scope */

export class Samples {
  /** @param {Side} side @param {Metric} metric @param {Int32Array} stackNumbers */
  constructor({ saved, links, processes }, metric, stackNumbers) {
    const tables = saved.tables.flatMap((table, index) => {
      const column = table.weights.find((its) => its.metric.name === metric.name && its.metric.unit === metric.unit);
      return column ? [{ table, column, index }] : [];
    });
    this.metric = metric;
    this.count = tables.reduce((sum, { table }) => sum + table.stacks.length, 0);
    this.stack = new Int32Array(this.count);
    this.weight = new Float64Array(this.count);
    /** NaN where the file gives none. */
    this.time = new Float64Array(this.count);
    this.activity = new Uint16Array(this.count);
    /** An index into `threads`, or -1. */
    this.thread = new Int32Array(this.count);
    /** The saved table, the saved thread and the process, which together tell threads of one name apart. 0 is unknown. */
    this.table = new Int32Array(this.count);
    this.savedThread = new Int32Array(this.count);
    this.pid = new Uint32Array(this.count);
    /** The weight of each process. @type {Map<number, number>} */
    this.processes = new Map();
    /** The calls that a file with no stacks recorded, if all the weight is from such files. */
    this.calls = tables.every(({ table }) => table.graph?.totals.length)
      ? tables.flatMap(({ table }) => table.graph?.calls ?? [])
      : undefined;
    /** What a whole saved weight stands for. */
    this.step = 10 ** -(tables[0]?.column.decimals ?? 0);

    // Threads with one name count as one, as in `top --by thread`.
    const names = saved.threads.map((thread) => saved.strings[thread.name - 1] || "[no name]");
    this.threads = [...new Set(names)].map((name) => ({ name, weight: 0 }));
    const numbers = new Map(this.threads.map(({ name }, number) => [name, number]));
    const threadOf = [-1, ...names.map((name) => numbers.get(name) ?? -1)];

    let sample = 0;
    for (const { table, column, index } of tables) {
      const [activities, first] = [links.sample_activities[index], sample];
      for (let row = 0; row < table.stacks.length; row++, sample++) {
        this.stack[sample] = stackNumbers[table.stacks[row] - 1];
        this.weight[sample] = column.values[row] * this.step;
        this.time[sample] = table.times[row] ?? NaN;
        this.activity[sample] = activities[row];
        this.savedThread[sample] = table.threads[row] ?? 0;
        this.thread[sample] = threadOf[this.savedThread[sample]];
        if (this.thread[sample] >= 0) this.threads[this.thread[sample]].weight += this.weight[sample];
      }
      this.table.fill(index, first, sample);
      let start = first;
      for (const [pid, rows] of processes.of_samples[index]) {
        this.pid.fill(pid, start, start + rows);
        this.processes.set(pid, (this.processes.get(pid) ?? 0) + sum(this.weight.subarray(start, (start += rows))));
      }
    }
    this.sum = sum(this.weight);
    this.hasTimes = this.time.some((time) => !Number.isNaN(time));
  }

  /** @param {number} sample @param {Scope} scope */
  isIn(sample, { thread, pid }) {
    return (thread < 0 || this.thread[sample] === thread) && (!pid || this.pid[sample] === pid);
  }
}

/** @param {Float64Array} values */
export function sum(values) {
  let total = 0;
  for (let index = 0; index < values.length; index++) total += values[index];
  return total;
}
