// Draws each thread's stacks along an axis of time, and takes the pointer and the keys.

import { clamp, el } from "#web/dom";
import { Canvas, themed } from "#web/widgets/canvas";
import { actionOf } from "#web/widgets/flame_graph";
import { fitted } from "#web/widgets/labels";
import { GUTTER } from "#web/widgets/time_chart";
import { hideTip, showTip } from "#web/widgets/tooltip";
import { printable } from "#web/words";

/** @import { Child } from "#web/dom" */
/** @import { Lane, Spans } from "#web/model/lanes" */
/** @import { Range } from "#web/model/slice" */
/** @import { Stacks } from "#web/model/stacks" */
/** @import { Action } from "#web/widgets/flame_graph" */

const ROW = 18;
/** The depth of a lane's first row, which has its name, its activity and its waits. */
export const HEAD = -1;

/** @typedef {{lane: Lane, depth: number}} Row */
/** A moment in a row. @typedef {Row & {time: number}} Point */
/** @typedef {{start: number, end: number, key: number}} Box */
/**
 * @typedef {object} Scene
 * @property {Lane[]} lanes
 * @property {Set<Lane>} open
 * @property {Stacks} stacks
 * @property {Range} axis
 * @property {number} selectedRow
 * @property {Uint8Array} [matches] By row.
 * @property {{colour: string, spans: Spans}} pauses
 * @property {(row: number) => string} name
 * @property {Record<"stack" | "activity" | "wait", (key: number) => string>} colours
 * @property {(point: Point, box: Box | undefined) => (Child | Child[])[]} describe
 */

/** @param {Spans | undefined} spans @param {number} time @returns {Box | undefined} */
export function boxAt(spans, time) {
  const index = spans?.after(time) ?? 0;
  if (!spans || !(spans.starts[index] <= time)) return undefined;
  return { start: spans.starts[index], end: spans.ends[index], key: spans.keys[index] };
}

export class FlameChart {
  /** @type {Scene | undefined} */
  #scene;
  /** @type {Row[]} */
  #rows = [];
  /** The width that the rows were laid out for. */
  #width = 0;
  /** @type {Point | undefined} */
  #cursor;
  #canvas = new Canvas((context, _width, height) => this.#paint(context, height));
  #extent = el("div");
  #spoken = el("div", { class: "spoken", "aria-live": "polite" });

  /**
   * @param {(point: Point, box: Box | undefined, action: Action) => void} pick
   * @param {(range: Range) => void} zoom
   */
  constructor(pick, zoom) {
    this.pick = pick;
    const label = "Flame chart. Arrow keys move, Enter zooms or folds a thread, Space selects.";
    this.scroller = el(
      "div",
      { class: "scroller", tabindex: "0", role: "application", "aria-label": label, "data-main": "true" },
      this.#extent,
    );
    this.element = el("div", "flame", this.#canvas.element, this.scroller, this.#spoken);
    for (const type of ["scroll", "focus", "blur"]) this.scroller.addEventListener(type, () => this.#canvas.draw());
    this.scroller.addEventListener("keydown", (event) => this.#press(event));
    this.scroller.addEventListener("pointerleave", hideTip);
    this.scroller.addEventListener("pointermove", (event) => {
      const point = this.#pointAt(event);
      const words = point && this.#scene?.describe(point, this.#boxAt(point));
      this.scroller.style.cursor = words?.length ? "pointer" : "";
      if (words?.length) showTip(event, ...words);
      else hideTip();
    });
    this.scroller.addEventListener("click", (event) => {
      this.#cursor = this.#pointAt(event);
      if (this.#cursor) pick(this.#cursor, this.#boxAt(this.#cursor), actionOf(event));
    });
    this.scroller.addEventListener("wheel", (event) => this.#turn(event, zoom), { passive: false });
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    this.#width = 0;
    this.#canvas.draw();
  }

  /** An open lane has rows as far down as any box is a pixel wide, and one more. @param {Scene} scene */
  #layOut({ lanes, open, stacks, axis }) {
    const pixel = (axis.until - axis.since) / this.#width;
    /** @param {Spans} level */
    function hasWideBox(level) {
      for (let box = level.after(axis.since); level.starts[box] < axis.until; box++) {
        if (level.ends[box] - level.starts[box] >= pixel) return true;
      }
      return false;
    }
    this.#rows = [];
    for (const lane of lanes) {
      this.#rows.push({ lane, depth: HEAD });
      for (const [depth, level] of open.has(lane) ? lane.levels(stacks).entries() : []) {
        this.#rows.push({ lane, depth });
        if (!hasWideBox(level)) break;
      }
    }
    this.#extent.style.height = `${(this.#rows.length + 1) * ROW}px`;
  }

  /** @param {number} time */
  #xOf(time) {
    const { since, until } = this.#scene?.axis ?? { since: 0, until: 1 };
    return GUTTER + clamp((time - since) / (until - since), 0, 1) * this.#width;
  }

  /**
   * Calls `draw` for each span in sight. Of those narrower than a pixel, it takes only the first in each.
   * @param {Spans} spans @param {Range} axis @param {(x: number, wide: number, key: number, isNarrow: boolean) => void} draw
   */
  #each(spans, { since, until }, draw) {
    let reached = 0;
    for (let index = spans.after(since); spans.starts[index] < until; index++) {
      const [left, right] = [this.#xOf(spans.starts[index]), this.#xOf(spans.ends[index])];
      const [x, isNarrow] = [Math.round(left), right - left < 1];
      if (isNarrow && x < reached) continue;
      reached = Math.max(x + 1, Math.round(right));
      draw(x, reached - x, spans.keys[index], isNarrow);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {number} height */
  #paint(context, height) {
    const [scene, width] = [this.#scene, Math.max(1, this.scroller.clientWidth - GUTTER)];
    if (!scene) return;
    if (this.#width !== width) {
      this.#width = width;
      this.#layOut(scene);
    }
    const { scrollTop } = this.scroller;
    const first = Math.floor(scrollTop / ROW);
    this.#rows.slice(first, first + Math.ceil(height / ROW) + 1).forEach((row, index) => {
      const y = Math.round((first + index) * ROW - scrollTop);
      if (row.depth === HEAD) this.#paintHead(context, scene, row.lane, y);
      else this.#paintLevel(context, scene, row, y, index === 1 && this.#rows[first].depth !== HEAD);
      const cursor = this.#cursor;
      if (cursor?.lane !== row.lane || cursor.depth !== row.depth || !this.scroller.matches(":focus-visible")) return;
      const box = this.#boxAt(cursor);
      const [left, right] = box ? [this.#xOf(box.start), this.#xOf(box.end)] : [0, GUTTER + width];
      Object.assign(context, { strokeStyle: themed("text"), lineWidth: 3 });
      context.strokeRect(left + 1, y + 1, Math.max(1, right - left - 2), ROW - 3);
    });
    Object.assign(context, { fillStyle: scene.pauses.colour, globalAlpha: 0.3 });
    this.#each(
      scene.pauses.spans,
      scene.axis,
      (x, wide, _key, isNarrow) => isNarrow || context.fillRect(x, 0, wide, height),
    );
    context.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Lane} lane @param {number} y */
  #paintHead(context, { open, axis, colours }, lane, y) {
    context.fillStyle = themed("line");
    context.fillRect(0, y, GUTTER + this.#width, 1);
    context.fillStyle = themed(lane.weight ? "text" : "faint");
    if (lane.weight) context.fillText(open.has(lane) ? "▾" : "▸", 0, y + ROW / 2 + 1);
    context.fillText(fitted(context, printable(lane.label), GUTTER - 16), 12, y + ROW / 2 + 1);
    this.#each(lane.activities, axis, (x, wide, key) => {
      context.fillStyle = colours.activity(key);
      context.fillRect(x, y + 3, wide, 7);
    });
    this.#each(lane.waits, axis, (x, wide, key) => {
      context.fillStyle = colours.wait(key);
      context.fillRect(x, y + 11, wide, 4);
    });
  }

  /** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Row} row @param {number} y @param {boolean} namesLane For one whose head is out of sight. */
  #paintLevel(context, scene, { lane, depth }, y, namesLane) {
    const [text, ink, plain] = [themed("text"), themed("ink"), themed("box")];
    context.fillStyle = themed("faint");
    if (namesLane) context.fillText(fitted(context, printable(lane.label), GUTTER - 16), 12, y + ROW / 2);
    this.#each(lane.levels(scene.stacks)[depth], scene.axis, (x, wide, stack, isNarrow) => {
      const row = scene.stacks.row[stack];
      const isPlain = scene.matches && !scene.matches[row];
      // A pale pixel stands for all the boxes in it.
      context.globalAlpha = isNarrow ? 0.6 : 1;
      context.fillStyle = isPlain ? plain : scene.colours.stack(stack);
      context.fillRect(x, y, wide - (wide > 2 ? 1 : 0), ROW - 1);
      context.globalAlpha = 1;
      context.fillStyle = isPlain ? text : ink;
      if (wide > 24) context.fillText(fitted(context, scene.name(row), wide - 8), x + 4, y + ROW / 2);
      if (row !== scene.selectedRow) return;
      Object.assign(context, { strokeStyle: text, lineWidth: 1.5 });
      context.strokeRect(x + 0.75, y + 0.75, Math.max(0.5, wide - 2.5), ROW - 2.5);
    });
  }

  /** @param {Row} row */
  #levelOf({ lane, depth }) {
    return this.#scene && depth !== HEAD ? lane.levels(this.#scene.stacks)[depth] : undefined;
  }

  /** @param {Point} point */
  #boxAt(point) {
    return boxAt(this.#levelOf(point), point.time);
  }

  /** @param {MouseEvent} event @returns {Point | undefined} */
  #pointAt(event) {
    const { x, y } = this.#canvas.placeOf(event);
    const row = this.#rows[Math.floor((y + this.scroller.scrollTop) / ROW)];
    if (!row || !this.#scene) return undefined;
    const { since, until } = this.#scene.axis;
    return { ...row, time: x < GUTTER ? NaN : since + ((x - GUTTER) / this.#width) * (until - since) };
  }

  /** With Ctrl, as a pinch has it, the wheel zooms. Sideways, it moves. @param {WheelEvent} event @param {(range: Range) => void} zoom */
  #turn(event, zoom) {
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!this.#scene || !(event.ctrlKey || event.metaKey || isSideways)) return;
    event.preventDefault();
    const { since, until } = this.#scene.axis;
    const pivot = since + clamp((this.#canvas.placeOf(event).x - GUTTER) / this.#width, 0, 1) * (until - since);
    const [factor, shift] = isSideways
      ? [1, (event.deltaX / this.#width) * (until - since)]
      : [1.004 ** event.deltaY, 0];
    const moved = (/** @type {number} */ time) => Math.round(pivot + (time - pivot) * factor + shift);
    zoom({ since: moved(since), until: moved(until) });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (!this.#scene || !this.#rows.length || event.altKey || event.metaKey) return;
    const { axis } = this.#scene;
    const at = this.#rows.findIndex(({ lane, depth }) => lane === this.#cursor?.lane && depth === this.#cursor.depth);
    const old = { ...this.#rows[Math.max(at, 0)], time: clamp(this.#cursor?.time || 0, axis.since, axis.until - 1) };
    const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!move && event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    if (!move) return this.pick(old, this.#boxAt(old), event.key === "Enter" ? "zoom" : "select");

    const index = clamp(Math.max(at, 0) + move[0], 0, this.#rows.length - 1);
    const point = (this.#cursor = { ...this.#rows[index], time: old.time });
    const level = this.#levelOf(point);
    if (level) {
      const [first, last] = [level.after(axis.since), level.starts.findLastIndex((start) => start < axis.until)];
      const box = clamp(level.after(old.time) + move[1], first, last);
      if (move[1] || !this.#boxAt(point)) point.time = level.starts[box] ?? old.time;
    }
    this.#spoken.textContent = el("p", "", ...this.#scene.describe(point, this.#boxAt(point))).textContent;
    this.scroller.scrollTop = clamp(
      this.scroller.scrollTop,
      (index + 2) * ROW - this.scroller.clientHeight,
      index * ROW,
    );
    this.#canvas.draw();
  }
}
