// The band above every view: the whole run on a small axis, and the choice of metric, thread and range.

import { el, fill, remembered } from "#web/dom";
import { mostBins, tracksOf } from "#web/tracks";
import { currentView } from "#web/views";
import { button } from "#web/widgets/parts";
import { TimeChart } from "#web/widgets/time_chart";
import { measured, moment, percent } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Samples } from "#web/model/samples" */
/** @import { Range } from "#web/model/slice" */

/** @param {Samples | undefined} samples */
function threadOptions(samples) {
  const threads = (samples?.threads ?? []).filter(({ weight }) => weight).sort((a, b) => b.weight - a.weight);
  const options = threads.map(
    ({ name, weight }) => new Option(`${name} · ${percent(weight / (samples?.sum ?? 1))}`, name),
  );
  return [new Option(`All ${threads.length} threads`, ""), ...options];
}

/** @param {App} app @returns {Part} */
export function filterBar(app) {
  const { axis, answers } = app.report;
  const metrics = answers.measures.map(({ metric }) => new Option(metric.name));
  const metric = el("select", { "aria-label": "Metric", onchange: () => app.set({ metric: metric.value }) }, metrics);
  const thread = el("select", { "aria-label": "Thread", onchange: () => app.set({ thread: thread.value }) });
  const [amount, span] = [el("span", "amount"), el("span", "span")];
  const chart = new TimeChart("The whole run", 5, (range) => app.setRange(range));
  const element = el(
    "div",
    "filters",
    el("div", "toolbar", metrics.length > 1 && metric, thread, amount, span),
    chart.element,
  );

  const listThreads = remembered((/** @type {Samples | undefined} */ samples) => {
    thread.hidden = fill(thread, threadOptions(samples)).length < 3;
  });
  const draw = remembered(
    (
      /** @type {Samples | undefined} */ samples,
      /** @type {number} */ _thread,
      /** @type {Range | undefined} */ range,
    ) => {
      const hasTimes = axis && (samples?.hasTimes || app.report.hasTimedEvents);
      chart.element.hidden = !hasTimes;
      if (hasTimes)
        chart.show({ axis, range, mostBins: mostBins(app, axis), tracks: (bins) => tracksOf(app, bins, false) });
      if (!range) return void fill(span, hasTimes && el("span", "faint", "Drag across the chart to filter every view"));
      const step = (range.until - range.since) / 100;
      const clear = button(
        `${moment(range.since, step)} – ${moment(range.until, step)}`,
        () => app.setRange(undefined),
        "chip",
      );
      clear.title = "Show the whole run";
      const untimed =
        samples && !samples.hasTimes ? "samples" : app.report.events.length && !app.eventRange && "JIT's events";
      fill(
        span,
        untimed ? el("span", "faint", `The ${untimed} have no times, and are not filtered`) : undefined,
        clear,
      );
    },
  );

  function update() {
    const { slice, samples } = app;
    listThreads(samples);
    metric.selectedIndex = app.metric;
    thread.value = app.thread < 0 ? "" : app.state.thread;
    const part =
      slice && !slice.isWhole && el("span", "faint", ` · ${percent(slice.sum / slice.samples.sum)} of the run`);
    fill(amount, slice && measured(slice.sum, slice.metric), part);
    draw(samples, app.thread, app.range);
    // A comparison is of whole runs, so there the filters appear only to be cleared.
    const isIdle = currentView(app).id === "changes" && !app.isFiltered && app.metric === 0;
    element.hidden = isIdle || (chart.element.hidden && thread.hidden && metrics.length < 2);
  }
  return { element, update };
}
