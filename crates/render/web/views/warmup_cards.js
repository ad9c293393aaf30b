// Each series of iteration times, with its verdict and the stretches between its changes.

import { el } from "#web/dom";
import { Canvas, roundStep, themed } from "#web/widgets/canvas";
import { card, firstOf } from "#web/widgets/parts";
import { count, plural } from "#web/words";

/** @import { Palette, SeriesWarmup, Warmup } from "#web/model/data" */

const [LEFT, TOP, BOTTOM] = [76, 8, 22];
const brief = (/** @type {number} */ value) => count(Number(value.toPrecision(3)));

/** @param {SeriesWarmup} series */
function verdictOf({ verdict, steady_from: from, steady_mean: mean, unit }) {
  const level = mean === null ? "" : `, at ${brief(mean)} ${unit ?? ""}`.trimEnd();
  const steady = `from iteration ${count(from ?? 0)}${level}`;
  const words = {
    flat: `Steady from the start${level}`,
    warmup: `Warms up, and is steady ${steady}`,
    slowdown: `Slows down, and is steady ${steady}`,
  };
  return verdict === "no-steady-state" ? "Never settles" : words[verdict];
}

/** @param {SeriesWarmup} series @param {number[]} values @param {Palette} palette */
function chart({ segments, steady_from: from }, values, palette) {
  // Spikes would flatten the rest, so they are drawn on the upper edge.
  const highest = values.reduce((most, value) => Math.max(most, value), 0);
  const ceiling = Math.min(highest * 1.05, 2 * segments.reduce((most, { mean }) => Math.max(most, mean), 0)) || 1;
  const canvas = new Canvas((context, width, height) => {
    const xOf = (/** @type {number} */ index) => LEFT + (index / values.length) * (width - LEFT);
    const yOf = (/** @type {number} */ value) =>
      height - BOTTOM - Math.min(1, value / ceiling) * (height - BOTTOM - TOP);
    const [faint, line] = [themed("faint"), themed("line")];
    context.fillStyle = themed("chosen");
    if (from !== null) context.fillRect(xOf(from), TOP, width, height - BOTTOM - TOP);
    for (let value = 0; value <= ceiling; value += roundStep(ceiling / 5)) {
      context.fillStyle = line;
      context.fillRect(LEFT, Math.round(yOf(value)), width, 1);
      context.fillStyle = faint;
      context.fillText(brief(value), 0, yOf(value));
    }
    const step = Math.max(1, roundStep((values.length * 80) / width));
    for (let index = 0; xOf(index) < width - 40; index += step) context.fillText(count(index), xOf(index), height - 8);
    context.fillStyle = themed("accent");
    values.forEach((value, index) => context.fillRect(xOf(index + 0.5) - 1, yOf(value) - 1, 2, 2));
    context.fillStyle = palette.worse;
    for (const { start, end, mean } of segments) context.fillRect(xOf(start), yOf(mean) - 1, xOf(end) - xOf(start), 2);
  });
  return el("div", { class: "series-chart", role: "img", "aria-label": "The time of each iteration" }, canvas.element);
}

/** @param {Warmup} warmup @param {Palette} palette */
export function warmupCards({ series, values }, palette) {
  const key = "Lines are the means between changes, and the steady part is shaded. Spikes are drawn on the upper edge.";
  const cardOf = (/** @type {SeriesWarmup} */ its, /** @type {number} */ index) =>
    card(
      its.name,
      plural(values[index].length, "iteration"),
      el("p", "headline", verdictOf(its)),
      chart(its, values[index], palette),
      el("p", "faint", key),
    );
  return series.length > 0 && firstOf(series, 12, (some) => el("div", "cards", some.map(cardOf)));
}
