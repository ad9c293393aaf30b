// Tracks of stacked bars on one axis of time. Dragging across them, or the arrow keys, choose a range.

import { clamp, el } from "#web/dom";
import { Canvas, roundStep, themed } from "#web/widgets/canvas";
import { swatch, table } from "#web/widgets/parts";
import { hideTip, showTip } from "#web/widgets/tooltip";
import { duration, moment, printable } from "#web/words";

/** @import { Range } from "#web/model/slice" */

export const GUTTER = 116;
const AXIS = 20;
const BAR_PIXELS = 5;

/** Equal steps of time. @typedef {{start: number, step: number, count: number}} Bins */
/** @typedef {{label: string, colour: string, values: Float64Array}} Series */
/**
 * @typedef {object} Track
 * @property {string} title
 * @property {number} height
 * @property {Series[]} series
 * @property {(value: number) => string} spell
 * @property {boolean} [hasLegend] Whether its colours need more than its title to explain them.
 */
/**
 * @typedef {object} Scene
 * @property {Range} axis
 * @property {Range} [range] Stands out, if it is less than the axis.
 * @property {boolean} [isExact] Keeps to the axis, as something under it does. Otherwise the first and last bar are whole.
 * @property {{time: number, label: string}[]} marks
 * @property {number} mostBins
 * @property {(bins: Bins) => Track[]} tracks
 */

export class TimeChart {
  /** @type {Scene | undefined} */
  #scene;
  /** @type {{bins: Bins, tracks: Track[]} | undefined} */
  #binned;
  /** @type {{from: number, to: number} | undefined} */
  #drag;
  #canvas = new Canvas((context, width, height) => this.#paint(context, width, height));

  /** @param {string} label @param {number} gap Between tracks. @param {(range: Range | undefined) => void} choose */
  constructor(label, gap, choose) {
    this.gap = gap;
    this.choose = choose;
    const help = `${label}. Drag to choose a range; or up narrows it, down widens it, left and right move it.`;
    this.element = el(
      "div",
      { class: "time-chart", tabindex: "0", role: "application", "aria-label": help },
      this.#canvas.element,
    );
    this.element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.#drag = { from: this.#timeAt(event), to: this.#timeAt(event) };
      this.element.setPointerCapture(event.pointerId);
    });
    this.element.addEventListener("pointermove", (event) => this.#move(event));
    this.element.addEventListener("pointerup", () => this.#release());
    this.element.addEventListener("pointercancel", () => (this.#drag = undefined));
    this.element.addEventListener("pointerleave", hideTip);
    this.element.addEventListener("keydown", (event) => this.#press(event));
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    this.#binned = undefined;
    const { tracks } = this.#bin(scene);
    this.element.style.height = `${tracks.reduce((sum, track) => sum + track.height + this.gap, AXIS)}px`;
    this.#canvas.draw();
  }

  get #width() {
    return Math.max(1, this.element.clientWidth - GUTTER);
  }

  /** The stretch of time that is drawn. */
  get #axis() {
    if (!this.#scene) return { since: 0, until: 1 };
    if (this.#scene.isExact) return this.#scene.axis;
    const { start, step, count } = this.#bin(this.#scene).bins;
    return { since: start, until: start + step * count };
  }

  /** @param {Scene} scene */
  #bin({ axis, mostBins, tracks }) {
    const wanted = clamp(Math.min(this.#width / BAR_PIXELS, mostBins), 20, 1000);
    const step = roundStep(Math.max(1, (axis.until - axis.since) / wanted));
    if (this.#binned?.bins.step !== step) {
      const start = Math.floor(axis.since / step) * step;
      const bins = { start, step, count: Math.ceil((axis.until - start) / step) };
      this.#binned = { bins, tracks: tracks(bins) };
    }
    return this.#binned;
  }

  /** @param {CanvasRenderingContext2D} context @param {number} width @param {number} height */
  #paint(context, width, height) {
    if (!this.#scene) return;
    const axis = this.#axis;
    const { bins, tracks } = this.#bin(this.#scene);
    const span = axis.until - axis.since;
    const xOf = (/** @type {number} */ time) =>
      Math.round(GUTTER + clamp((time - axis.since) / span, 0, 1) * this.#width);
    const [text, faint, line] = [themed("text"), themed("faint"), themed("line")];

    const tick = roundStep(Math.max(1, (span * 80) / this.#width));
    for (let time = Math.ceil(axis.since / tick) * tick; time < axis.until; time += tick) {
      context.fillStyle = line;
      context.fillRect(xOf(time), 0, 1, height - 4);
      context.fillStyle = faint;
      const label = moment(time, tick);
      if (xOf(time) + 4 + context.measureText(label).width < width)
        context.fillText(label, xOf(time) + 4, height - AXIS / 2 + 1);
    }

    let base = 0;
    for (const track of tracks) {
      base += this.gap + track.height;
      const sums = new Float64Array(bins.count);
      for (const { values } of track.series) values.forEach((value, bin) => (sums[bin] += value));
      const most = Math.max(...sums);
      const scale = track.height / (most || 1);
      for (let bin = 0; bin < bins.count; bin++) {
        const right = xOf(bins.start + (bin + 1) * bins.step);
        const left = Math.min(xOf(bins.start + bin * bins.step), right - 2);
        let stacked = 0;
        for (const { colour, values } of track.series.filter((series) => series.values[bin])) {
          // A lone event stays visible beside a burst.
          const tall = values[bin] * Math.max(scale, 2 / sums[bin]);
          context.fillStyle = colour;
          context.fillRect(
            left,
            base - (stacked += tall),
            Math.max(1, right - left - (right - left > 4 ? 1 : 0)),
            tall,
          );
        }
      }
      context.fillStyle = line;
      context.fillRect(GUTTER, base, this.#width, 1);
      const hasScale = track.height >= 44;
      context.fillStyle = hasScale ? text : faint;
      context.fillText(track.title, 0, hasScale ? base - track.height + 8 : base - track.height / 2, GUTTER - 8);
      context.fillStyle = faint;
      if (hasScale) context.fillText(`peak ${track.spell(most)}`, 0, base - track.height + 25, GUTTER - 8);
    }

    let labelsEnd = 0;
    context.fillStyle = text;
    for (const { time, label } of this.#scene.marks.filter(({ time }) => time >= axis.since && time < axis.until)) {
      const [x, words] = [Math.min(xOf(time), width - 1), printable(label)];
      context.fillRect(x, 0, 1, base);
      const wide = context.measureText(words).width;
      const left = x + 4 + wide < width ? x + 4 : x - 4 - wide;
      if (left < labelsEnd) continue;
      context.fillText(words, left, 7);
      labelsEnd = left + wide + 8;
    }

    const range = this.#dragged() ?? this.#scene.range;
    if (!range) return;
    const [left, right] = [xOf(range.since), xOf(range.until)];
    Object.assign(context, { fillStyle: themed("surface"), globalAlpha: 0.7 });
    context.fillRect(GUTTER, 0, left - GUTTER, base + 1);
    context.fillRect(right, 0, width - right, base + 1);
    Object.assign(context, { strokeStyle: themed("accent"), globalAlpha: 1, lineWidth: 2 });
    context.strokeRect(left, 1, right - left, base);
  }

  /** The time under the pointer, no finer than a pixel can tell. @param {MouseEvent} event */
  #timeAt(event) {
    const { since, until } = this.#axis;
    const grain = Math.max(1, 10 ** Math.floor(Math.log10((until - since) / this.#width)));
    const time = since + ((this.#canvas.placeOf(event).x - GUTTER) / this.#width) * (until - since);
    return clamp(Math.round(time / grain) * grain, since, until);
  }

  #dragged() {
    if (!this.#drag || !this.#scene) return undefined;
    const [{ from, to }, axis] = [this.#drag, this.#axis];
    const isClick = (Math.abs(to - from) / (axis.until - axis.since)) * this.#width < 3;
    return isClick ? undefined : { since: Math.min(from, to), until: Math.max(from, to) };
  }

  /** @param {PointerEvent} event */
  #move(event) {
    if (this.#drag) {
      this.#drag.to = this.#timeAt(event);
      const range = this.#dragged();
      if (range) showTip(event, duration(range.until - range.since));
      return this.#canvas.draw();
    }
    if (!this.#binned || this.#canvas.placeOf(event).x < GUTTER) return hideTip();
    const { bins, tracks } = this.#binned;
    const bin = Math.min(bins.count - 1, Math.floor((this.#timeAt(event) - bins.start) / bins.step));
    const [from, to] = [bin, bin + 1].map((edge) => moment(bins.start + edge * bins.step, bins.step));
    const parts = tracks.flatMap(({ title, series, spell }) => {
      const rows = series
        .filter(({ values }) => values[bin])
        .map((its) => [[swatch(its.colour), its.label], spell(its.values[bin])]);
      return rows.length ? [table([`${title}:`, ":number"], rows)] : [];
    });
    const marks = this.#scene?.marks.filter(({ time }) => Math.floor((time - bins.start) / bins.step) === bin) ?? [];
    const named = marks.map(({ time, label }) => el("p", "", `at ${duration(time)}: ${label}`));
    showTip(event, el("strong", "", `${from} – ${to}`), named, parts);
  }

  #release() {
    const [range, wasPressed] = [this.#dragged(), this.#drag];
    this.#drag = undefined;
    hideTip();
    if (range || (wasPressed && this.#scene?.range)) this.choose(range);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const change = { ArrowLeft: [-1, -1], ArrowRight: [1, 1], ArrowUp: [1, -1], ArrowDown: [-2, 2] }[event.key];
    if (!change || !this.#scene || event.altKey || event.metaKey) return;
    event.preventDefault();
    const { since, until } = this.#scene.range ?? this.#scene.axis;
    const quarter = Math.floor((until - since) / 4);
    this.choose({ since: since + change[0] * quarter, until: until + change[1] * quarter });
  }
}
