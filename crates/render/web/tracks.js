// Sums samples and JIT events into steps of time, for the charts.

import { amount, bytes, count, duration } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Swatch } from "#web/model/data" */
/** @import { JitEvent } from "#web/model/events" */
/** @import { Range } from "#web/model/slice" */
/** @import { Bins, Track } from "#web/widgets/time_chart" */

/** With fewer samples in a bar, its height shows the profiler's rhythm and not the program's. */
const SAMPLES_A_BIN = 4;
const FEWEST_FOR_EVENTS = 100;

/** @param {App} app @param {Range} range */
export function mostBins({ samples, report }, { since, until }) {
  if (!samples?.hasTimes) return Infinity;
  const inRange = samples.time.reduce((sum, time) => sum + Number(time >= since && time < until), 0);
  return Math.max(inRange / SAMPLES_A_BIN, report.hasTimedEvents ? FEWEST_FOR_EVENTS : 0);
}

/** Past the ends for a time outside the bins, where a typed array ignores a write. @param {Bins} bins @param {number} time */
const binOf = ({ start, step }, time) => Math.floor((time - start) / step);

/** @param {number} time @param {Range | undefined} range */
const isIn = (time, range) => !range || (time >= range.since && time < range.until);

/** The moments that the VM names, such as the end of start-up. @param {App} app */
export const marksOf = ({ report }) =>
  report.events.flatMap(({ kind, time, details }) =>
    kind === "phase" && time !== null ? [{ time, label: report.text(details.name) }] : [],
  );

/** Makes each kind of track. One that the data does not support has no series. */
class Tracks {
  /** @param {App} app @param {Bins} bins @param {Range | undefined} range */
  constructor({ report, samples, scope }, bins, range) {
    this.report = report;
    this.palette = report.answers.palette;
    this.samples = samples;
    this.scope = scope;
    this.bins = bins;
    this.range = range;
  }

  /** @param {number} height @returns {Track} */
  activity(height) {
    const { samples, bins } = this;
    if (!samples?.hasTimes) return { title: "Activity", height, series: [], spell: count };
    const series = this.palette.activities.map(({ label, colour }) => ({
      label,
      colour,
      values: new Float64Array(bins.count),
    }));
    samples.time.forEach((time, sample) => {
      if (!samples.isIn(sample, this.scope) || !isIn(time, this.range)) return;
      series[samples.activity[sample]].values[binOf(bins, time)] += samples.weight[sample];
    });
    return { title: "Activity", height, series, hasLegend: true, spell: (value) => amount(value, samples.metric.unit) };
  }

  /** The time that threads stood still. A long wait is spread over its bins. @param {number} height @returns {Track} */
  waits(height) {
    const { start, step, count: bins } = this.bins;
    const { since, until } = this.range ?? { since: start, until: start + step * bins };
    const series = this.report.answers.measures.flatMap(({ metric, wait_colour: colour }, index) => {
      if (!colour) return [];
      const [waits, values] = [this.report.samplesOf(index), new Float64Array(bins)];
      waits.time.forEach((time, wait) => {
        if (!waits.isIn(wait, this.scope)) return;
        const [from, to] = [Math.max(time, since), Math.min(time + waits.weight[wait], until)];
        for (let bin = binOf(this.bins, from); from < to && start + bin * step < to; bin++) {
          values[bin] += Math.min(to, start + (bin + 1) * step) - Math.max(from, start + bin * step);
        }
      });
      return [{ label: metric.name, colour, values }];
    });
    return { title: "Waits", height, series, hasLegend: true, spell: duration };
  }

  /** @param {number} height @returns {Track} */
  compilations(height) {
    return { title: "Compilations", height, series: this.byLevel(() => 1), spell: count, hasLegend: true };
  }

  /** @param {number} height @returns {Track} */
  trouble(height) {
    const series = [
      ...this.ofEvents(this.palette.deopts, ({ kind }) => kind === "deopt"),
      ...this.ofEvents(this.palette.failures, ({ kind }) => kind === "failed"),
      ...this.ofEvents(this.palette.code_cache_full, ({ kind }) => kind === "code_cache_full"),
    ];
    return { title: "Deopts, failures", height, series, spell: count, hasLegend: true };
  }

  /** @param {number} height @returns {Track} */
  pauses(height) {
    const swatch = { label: "paused", colour: this.palette.pauses };
    const series = this.ofEvents(swatch, ({ kind, details }) => kind === "gc_pause" && details.took);
    return { title: "GC pauses", height, series, spell: duration };
  }

  /** @param {number} height @returns {Track} */
  codeCache(height) {
    const swatch = { label: "at the last reading", colour: this.palette.gauge };
    const series = this.ofEvents(swatch, ({ details }) => details.used, true);
    // The cache stays at its last reading until the next.
    const since = this.range?.since ?? 0;
    const before = this.report.events.findLast(({ time, details }) => details.used && time !== null && time < since);
    let level = before?.details.used ?? 0;
    series[0]?.values.forEach((value, bin, values) => (values[bin] = level = value || level));
    return { title: "Code cache", height, series, spell: bytes };
  }

  /**
   * A series of one kind of event, if the run has any. Values add up, unless they are levels.
   * @param {Swatch} swatch
   * @param {(event: JitEvent) => number | boolean | null | undefined} valueOf
   */
  ofEvents({ label, colour }, valueOf, isLevel = false) {
    const values = new Float64Array(this.bins.count);
    let isPresent = false;
    for (const event of this.report.events) {
      const value = Number(valueOf(event) ?? 0);
      if (!value || event.time === null) continue;
      isPresent = true;
      if (!isIn(event.time, this.range)) continue;
      const bin = binOf(this.bins, event.time);
      values[bin] = isLevel ? Math.max(values[bin], value) : values[bin] + value;
    }
    return isPresent ? [{ label, colour, values }] : [];
  }

  /** Compilations, as a series for each level. @param {(event: JitEvent) => number | null | undefined} valueOf */
  byLevel(valueOf) {
    /** @param {JitEvent} event @param {Swatch} level */
    const isAt = ({ kind, details }, { label }) =>
      kind === "compiled" && this.report.tier(details.tier)?.label === label;
    return this.report.levels.flatMap((level) => this.ofEvents(level, (event) => isAt(event, level) && valueOf(event)));
  }
}

/** @param {Track[]} tracks */
const supported = (tracks) => tracks.filter(({ series }) => series.length);

/** A few of the whole run, for the band above every view. @param {App} app @param {Bins} bins @param {boolean} showsJit */
export function lowTracks(app, bins, showsJit) {
  const tracks = new Tracks(app, bins, undefined);
  return supported([tracks.activity(28), ...(showsJit ? [tracks.compilations(18), tracks.trouble(12)] : [])]);
}

/** What the VM did in the chosen range, for above the flame chart. @param {App} app @param {Bins} bins */
export function vmTracks(app, bins) {
  const tracks = new Tracks(app, bins, app.range);
  return supported([tracks.compilations(18), tracks.trouble(12), tracks.pauses(14), tracks.waits(18)]);
}

/** All of them, for the chosen range. @param {App} app @param {Bins} bins */
export function allTracks(app, bins) {
  const tracks = new Tracks(app, bins, app.range);
  const queue = tracks.ofEvents(
    { label: "longest queue", colour: tracks.palette.gauge },
    ({ details }) => details.queue,
    true,
  );
  return supported([
    tracks.activity(110),
    tracks.compilations(84),
    tracks.trouble(44),
    { title: "Compile time", height: 44, series: tracks.byLevel(({ details }) => details.took), spell: duration },
    { title: "Compile queue", height: 44, series: queue, spell: count },
    tracks.pauses(44),
    tracks.waits(44),
    tracks.codeCache(44),
  ]);
}

/** The series that have a value, and that their track's title does not explain. @param {Track[]} tracks */
export function legendOf(tracks) {
  const shown = tracks
    .flatMap(({ series, hasLegend }) => (hasLegend ? series : []))
    .filter(({ values }) => values.some(Boolean));
  return [...new Map(shown.map((series) => [series.label, series])).values()];
}
