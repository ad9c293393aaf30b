// The flame chart: each thread's stacks in the order of time, under what the VM did meanwhile.

import { el, fill, remembered } from "#web/dom";
import { Spans, lanesOf } from "#web/model/lanes";
import { legendOf, marksOf, mostBins, vmTracks } from "#web/tracks";
import { colouring } from "#web/views/colourings";
import { caveatOf, clickHint, shadeOf } from "#web/views/flame";
import { FlameChart, HEAD, boxAt } from "#web/widgets/flame_chart";
import { legend, notice, swatch } from "#web/widgets/parts";
import { TimeChart } from "#web/widgets/time_chart";
import { duration, measured, moment } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Lane } from "#web/model/lanes" */
/** @import { Report } from "#web/model/report" */
/** @import { Samples, Scope } from "#web/model/samples" */
/** @import { Slice } from "#web/model/slice" */
/** @import { Box, Point } from "#web/widgets/flame_chart" */

/** A thread starts unfolded if it has this share of the busiest one's weight. */
const BUSY = 0.5;
const MOST_UNFOLDED = 4;

/** @param {Report} report */
function pausesOf({ events, answers }) {
  const spans = new Spans();
  for (const { kind, time, details } of events) {
    if (kind === "gc_pause" && time !== null) spans.add(time, time + (details.took ?? 0), 0);
  }
  return { spans, colour: answers.palette.pauses };
}

/** @param {App} app @param {Point} point @param {Box | undefined} box */
function describe({ report, samples }, { lane, depth, time }, box) {
  if (depth === HEAD) {
    const [activity, wait] = [boxAt(lane.activities, time), boxAt(lane.waits, time)];
    const paint = activity && report.answers.palette.activities[activity.key];
    const measure = wait && report.answers.measures[wait.key];
    return [
      el("strong", "", lane.label),
      samples && el("p", "faint", `${measured(lane.weight, samples.metric)} in the whole run`),
      paint && el("p", "", swatch(paint.colour), paint.label),
      measure &&
        el(
          "p",
          "",
          swatch(measure.wait_colour ?? ""),
          `${measure.metric.name}, for ${duration(wait.end - wait.start)}`,
        ),
    ];
  }
  if (!box) return [];
  const [row, length] = [report.stacks.row[box.key], box.end - box.start];
  const count = lane.stacks.after(box.end) - lane.stacks.after(box.start);
  const extent =
    samples?.metric.basis === "sampled" ? `${count} in a row, about ${duration(length)}` : duration(length);
  return [
    el("strong", "", report.names[row].slice(0, 600)),
    el("p", "faint", report.answers.rows.places[row]),
    el("p", "", `from ${moment(box.start, Math.max(1, length / 10))}: ${extent}`),
  ];
}

/** @param {App} app @returns {Part} */
export function orderView(app) {
  const { report } = app;
  const { palette, measures } = report.answers;
  const pauses = pausesOf(report);
  /** @type {Set<Lane>} */
  let open = new Set();
  const lanesIn = remembered((/** @type {Samples} */ samples, /** @type {Scope} */ scope) => {
    const lanes = lanesOf(report, samples, scope);
    open = new Set(lanes.slice(0, MOST_UNFOLDED).filter(({ weight }) => weight >= lanes[0].weight * BUSY));
    return lanes;
  });
  const colouringOf = remembered((/** @type {Slice} */ slice) => colouring(report, slice, ""));

  /** @type {FlameChart["pick"]} */
  function pick({ lane, depth }, box, action) {
    if (depth === HEAD) {
      if (!open.delete(lane)) open.add(lane);
      return update();
    }
    if (!box) return;
    const [row, margin] = [report.stacks.row[box.key], Math.round((box.end - box.start) / 10)];
    if (action === "source") return app.showSource(row);
    app.select(row);
    if (action === "zoom") app.setRange({ since: box.start - margin, until: box.end + margin }, false);
  }
  const chart = new FlameChart(pick, (range) => app.setRange(range, !app.range));
  const tracks = new TimeChart("What the VM did", 4, (range) => app.setRange(range));
  const [caveat, key] = [el("div"), el("footer")];

  function update() {
    const { slice, samples } = app;
    const axis = app.range ?? report.axis;
    if (!slice || !samples || !axis) return;
    const [lanes, colours] = [lanesIn(samples, app.scope), colouringOf(slice)];
    const isCut = lanes.some((lane) => open.has(lane) && lane.levels(report.stacks) && lane.isCut);
    fill(
      caveat,
      samples.hasTimes ? caveatOf(app, slice) : notice("This metric has no times."),
      isCut && notice("A thread has too many boxes, and is not drawn to its end. Write the report with `--since`."),
    );
    tracks.show({
      axis,
      isExact: true,
      marks: marksOf(app),
      mostBins: mostBins(app, axis),
      tracks(bins) {
        const all = vmTracks(app, bins);
        fill(key, legend([...colours.legend, ...legendOf(all)]), clickHint(app));
        return all;
      },
    });
    chart.show({
      lanes,
      open,
      axis,
      pauses,
      stacks: report.stacks,
      selectedRow: app.selected,
      matches: app.matches?.rows,
      name: (row) => report.label(row),
      colours: {
        stack: (stack) => shadeOf(colours.paints[colours.keyOf(stack)], report.stacks.row[stack]),
        activity: (activity) => palette.activities[activity].colour,
        wait: (metric) => measures[metric].wait_colour ?? palette.plain,
      },
      describe: (point, box) => describe(app, point, box),
    });
  }
  return { element: el("div", "view", el("div", "above-lanes", tracks.element), caveat, chart.element, key), update };
}
