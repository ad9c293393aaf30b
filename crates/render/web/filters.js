// The band above every view: the whole run on a small axis, and the choice of metric, process, thread and range.

import { el, fill, remembered } from "#web/dom";
import { lowTracks, marksOf, mostBins } from "#web/tracks";
import { currentView } from "#web/views";
import { button } from "#web/widgets/parts";
import { TimeChart } from "#web/widgets/time_chart";
import { measured, moment, percent, printable } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Samples, Scope } from "#web/model/samples" */
/** @import { Range } from "#web/model/slice" */

/** @param {Samples | undefined} samples */
function threadOptions(samples) {
  const threads = (samples?.threads ?? []).filter(({ weight }) => weight).sort((a, b) => b.weight - a.weight);
  const options = threads.map(
    ({ name, weight }) => new Option(`${printable(name)} · ${percent(weight / (samples?.sum ?? 1))}`, name),
  );
  return [new Option(`All ${threads.length} threads`, ""), ...options];
}

/** @param {App} app @param {Samples | undefined} samples */
function processOptions({ report }, samples) {
  const processes = [...(samples?.processes ?? [])]
    .filter(([pid, weight]) => pid && weight)
    .sort((a, b) => b[1] - a[1]);
  const options = processes.map(
    ([pid, weight]) => new Option(`${report.processLabel(pid)} · ${percent(weight / (samples?.sum ?? 1))}`, `${pid}`),
  );
  return [new Option(`All ${processes.length} processes`, ""), ...options];
}

/** @param {App} app @returns {Part} */
export function filterBar(app) {
  const { axis, answers } = app.report;
  const metrics = answers.measures.map(({ metric }) => new Option(printable(metric.name), metric.name));
  const metric = el("select", { "aria-label": "Metric", onchange: () => app.set({ metric: metric.value }) }, metrics);
  const thread = el("select", { "aria-label": "Thread", onchange: () => app.set({ thread: thread.value }) });
  const process = el("select", { "aria-label": "Process", onchange: () => app.set({ process: process.value }) });
  const [amount, span] = [el("span", "amount"), el("span", "span")];
  const chart = new TimeChart("The whole run", 5, (range) => app.setRange(range));
  const element = el(
    "div",
    "filters",
    el("div", "toolbar", metrics.length > 1 && metric, process, thread, amount, span),
    chart.element,
  );

  const listThreads = remembered((/** @type {Samples | undefined} */ samples) => {
    thread.hidden = fill(thread, threadOptions(samples)).length < 3;
    process.hidden = fill(process, processOptions(app, samples)).length < 3;
  });
  const draw = remembered(
    (
      /** @type {Samples | undefined} */ samples,
      /** @type {Scope} */ _scope,
      /** @type {Range | undefined} */ range,
      /** @type {boolean} */ showsJit,
    ) => {
      const hasTimes = axis && (samples?.hasTimes || app.report.hasTimedEvents);
      chart.element.hidden = !hasTimes;
      if (hasTimes)
        chart.show({
          axis,
          range,
          marks: marksOf(app),
          mostBins: mostBins(app, axis),
          tracks: (bins) => lowTracks(app, bins, showsJit),
        });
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
    process.value = `${app.scope.pid || ""}`;
    // The flame chart has the JIT's tracks above its lanes.
    draw(samples, app.scope, app.range, !samples?.hasTimes || currentView(app).id !== "order");
    // A comparison and the trials are of whole runs, so there the filters appear only to be cleared.
    const isIdle = ["changes", "tuning"].includes(currentView(app).id) && !app.isFiltered && app.metric === 0;
    element.hidden = isIdle || (chart.element.hidden && thread.hidden && process.hidden && metrics.length < 2);
  }
  return { element, update };
}
