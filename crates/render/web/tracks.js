// Sums samples and JIT events into steps of time, for the charts.

import { amount, bytes, count, duration } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Swatch } from "#web/model/data" */
/** @import { JitEvent } from "#web/model/events" */
/** @import { Samples } from "#web/model/samples" */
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

/** @param {App} app @param {Samples} samples @param {Bins} bins @param {Range | undefined} range */
function activitySeries({ report, thread }, samples, bins, range) {
  const series = report.answers.palette.activities.map(({ label, colour }) => ({
    label,
    colour,
    values: new Float64Array(bins.count),
  }));
  samples.time.forEach((time, sample) => {
    if ((thread >= 0 && samples.thread[sample] !== thread) || (range && (time < range.since || time >= range.until)))
      return;
    series[samples.activity[sample]].values[binOf(bins, time)] += samples.weight[sample];
  });
  return series;
}

/**
 * The tracks that the data supports: a few low ones of the whole run, or all of them for the chosen range.
 * @param {App} app @param {Bins} bins @param {boolean} isDetailed
 * @returns {Track[]}
 */
export function tracksOf(app, bins, isDetailed) {
  const { report, samples } = app;
  const { palette } = report.answers;
  const range = isDetailed ? app.range : undefined;
  /** @type {Track[]} */
  const tracks = [];
  if (samples?.hasTimes) {
    const series = activitySeries(app, samples, bins, range);
    tracks.push({
      title: "Activity",
      height: isDetailed ? 110 : 28,
      series,
      hasLegend: true,
      spell: (value) => amount(value, samples.metric.unit),
    });
  }

  /**
   * A series of one kind of event, if the run has any. Values add up, unless they are levels.
   * @param {Swatch} swatch
   * @param {(event: JitEvent) => number | boolean | null | undefined} valueOf
   */
  function seriesOf({ label, colour }, valueOf, isLevel = false) {
    const values = new Float64Array(bins.count);
    let isPresent = false;
    for (const event of report.events) {
      const value = Number(valueOf(event) ?? 0);
      if (!value || event.time === null) continue;
      isPresent = true;
      if (range && (event.time < range.since || event.time >= range.until)) continue;
      const bin = binOf(bins, event.time);
      values[bin] = isLevel ? Math.max(values[bin], value) : values[bin] + value;
    }
    return isPresent ? [{ label, colour, values }] : [];
  }
  /** Compilations, as a series for each level. @param {(event: JitEvent) => number | null | undefined} valueOf */
  const byLevel = (valueOf) =>
    report.levels.flatMap((level) =>
      seriesOf(
        level,
        (event) =>
          event.kind === "compiled" && report.tier(event.details.tier)?.label === level.label && valueOf(event),
      ),
    );

  const trouble = [
    ...seriesOf(palette.deopts, ({ kind }) => kind === "deopt"),
    ...seriesOf(palette.failures, ({ kind }) => kind === "failed"),
    ...seriesOf(palette.code_cache_full, ({ kind }) => kind === "code_cache_full"),
  ];
  tracks.push(
    { title: "Compilations", height: isDetailed ? 84 : 18, series: byLevel(() => 1), spell: count, hasLegend: true },
    { title: "Deopts, failures", height: isDetailed ? 44 : 12, series: trouble, spell: count, hasLegend: true },
  );
  if (isDetailed) {
    const pauses = seriesOf(
      { label: "paused", colour: palette.pauses },
      ({ kind, details }) => kind === "gc_pause" && details.took,
    );
    const queue = seriesOf({ label: "longest queue", colour: palette.gauge }, ({ details }) => details.queue, true);
    const cache = seriesOf(
      { label: "at the last reading", colour: palette.gauge },
      ({ details }) => details.used,
      true,
    );
    // The cache stays at its last reading until the next.
    let level =
      report.events.findLast(({ time, details }) => details.used && time !== null && time < (range?.since ?? 0))
        ?.details.used ?? 0;
    cache[0]?.values.forEach((value, bin, values) => (values[bin] = level = value || level));
    tracks.push(
      { title: "Compile time", height: 44, series: byLevel(({ details }) => details.took), spell: duration },
      { title: "Compile queue", height: 44, series: queue, spell: count },
      { title: "GC pauses", height: 44, series: pauses, spell: duration },
      { title: "Code cache", height: 44, series: cache, spell: bytes },
    );
  }
  return tracks.filter(({ series }) => series.length);
}
