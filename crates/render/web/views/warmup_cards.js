// Each series of iteration times, with its verdict and the stretches between its changes.

import { el } from "#web/dom";
import { Canvas, roundStep, themed } from "#web/widgets/canvas";
import { card, firstOf, term } from "#web/widgets/parts";
import { count, plural } from "#web/words";

/** @import { Series, Warmup } from "#web/model/data" */

const [LEFT, TOP, BOTTOM] = [76, 8, 22];
const brief = (/** @type {number} */ value) => count(Number(value.toPrecision(3)));

/** @param {Series} series */
function chart(series) {
  const { values, segments, steady_from: from } = series;
  const highest = values.reduce((most, value) => Math.max(most, value), 0);
  const ceiling = Math.min(highest * 1.05, series.ceiling) || 1;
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
    context.fillStyle = series.colour;
    values.forEach((value, index) => context.fillRect(xOf(index + 0.5) - 1, yOf(value) - 1, 2, 2));
    for (const { start, end, mean, colour } of segments) {
      context.fillStyle = colour ?? themed("text");
      context.fillRect(xOf(start), yOf(mean) - 1, xOf(end) - xOf(start), 2);
    }
  });
  return el("div", { class: "series-chart", role: "img", "aria-label": "The time of each iteration" }, canvas.element);
}

/** @param {Series} series */
function seriesCard(series) {
  const { name, values, verdict, sentence, steady_mean: mean } = series;
  const key = "Lines are the means between changes, and the steady part is shaded. Spikes are drawn on the upper edge.";
  return card(
    name,
    plural(values.length, "iteration") + (mean ? `; steady mean ${mean}` : ""),
    el("p", "headline", term(verdict), `: ${sentence}`),
    chart(series),
    el("p", "faint", key),
  );
}

/** @param {Warmup} warmup */
export function warmupCards({ headline, series }) {
  return [
    headline && card("Warm-up", "the worst series are first", el("p", "headline", headline)),
    series.length > 0 && firstOf(series, 12, (some) => el("div", "cards", some.map(seriesCard))),
  ];
}
