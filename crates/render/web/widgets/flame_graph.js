// Draws a call tree as a flame graph, and takes the pointer and the keys. Only the boxes in sight are laid out.

import { clamp, el } from "#web/dom";
import { Canvas, themed } from "#web/widgets/canvas";
import { fitted } from "#web/widgets/labels";
import { hideTip, showTip } from "#web/widgets/tooltip";

/** @import { Child } from "#web/dom" */
/** @import { CallNode, Tree } from "#web/model/tree" */

const ROW = 20;
const BAND = 5;
const NARROWEST = 1;
const GLIDE_MS = 160;
/** How many stacks may be walked, beyond those in sight, to find how tall the graph is. */
const MEASURING_STEPS = 300_000;

/**
 * @typedef {object} Scene
 * @property {Tree} tree
 * @property {CallNode} zoomed
 * @property {boolean} growsUp
 * @property {number} [firstDepth] The depth that is scrolled to the top of a new tree.
 * @property {number} selectedRow
 * @property {Uint8Array} [matches] By row.
 * @property {(node: CallNode) => string} name
 * @property {(node: CallNode) => [colour: string, weight: number][]} colours Heaviest first.
 * @property {(node: CallNode) => string} [ink] For the label, where a box may be too dark for the usual one.
 * @property {(node: CallNode) => (Child | Child[])[]} describe
 */

/** What the user does with a box. @typedef {"zoom" | "select" | "source"} Action */

/** @param {MouseEvent} event @returns {Action} */
export const actionOf = (event) => (event.ctrlKey || event.metaKey ? "source" : event.shiftKey ? "select" : "zoom");

/** A stretch of the graph's width, in weight. @typedef {{start: number, total: number}} Span */

export class FlameGraph {
  /** @type {Scene | undefined} */
  #scene;
  /** @type {Span} */
  #span = { start: 0, total: 1 };
  /** The boxes last drawn, by depth. @type {CallNode[][]} */
  #levels = [];
  /** @type {CallNode | undefined} */
  #cursor;
  /** @type {CallNode | undefined} */
  #pointedAt;
  #frame = 0;
  /** What it takes to stay scrolled to the box that was last revealed. */
  #leastHeight = 0;
  #marker = el("div", "marker");
  #canvas = new Canvas((context, width, height) => this.#paint(context, width, height));
  #extent = el("div");
  #spoken = el("div", { class: "spoken", "aria-live": "polite" });

  /** @param {(node: CallNode, tree: Tree, action: Action) => void} pick */
  constructor(pick) {
    this.pick = pick;
    const label = "Flame graph. Arrow keys move, Enter zooms, Space selects.";
    this.scroller = el(
      "div",
      { class: "scroller", tabindex: "0", role: "application", "aria-label": label },
      this.#extent,
    );
    this.element = el("div", "flame", this.#canvas.element, this.scroller, this.#marker, this.#spoken);
    this.scroller.addEventListener("scroll", () => this.#canvas.draw());
    this.scroller.addEventListener("keydown", (event) => this.#press(event));
    this.scroller.addEventListener("pointermove", (event) => this.#hover(event));
    this.scroller.addEventListener("pointerleave", hideTip);
    this.scroller.addEventListener("click", (event) => {
      const node = this.#nodeAt(event);
      if (!node || !this.#scene) return;
      this.#cursor = node;
      pick(node, this.#scene.tree, actionOf(event));
    });
    for (const type of ["focus", "blur"]) this.scroller.addEventListener(type, () => this.#canvas.draw());
  }

  /** The box that the keys move from. */
  get cursor() {
    return this.#cursor;
  }

  /** Points at a box, and scrolls to it. @param {CallNode} node @param {boolean} movesPage Whether the page around the graph may scroll too. */
  moveTo(node, movesPage) {
    this.#cursor = this.#pointedAt = node;
    this.#reveal(node);
    this.#canvas.draw();
    if (!movesPage) return;
    const offset = `${node.depth * ROW - Math.abs(this.scroller.scrollTop)}px`;
    Object.assign(this.#marker.style, this.#scene?.growsUp ? { top: "", bottom: offset } : { top: offset, bottom: "" });
    this.#marker.scrollIntoView({ block: "nearest" });
  }

  /** @param {Scene} scene */
  show(scene) {
    const [old, from, to] = [this.#scene, this.#span, scene.zoomed];
    this.#scene = scene;
    this.scroller.classList.toggle("grows-up", scene.growsUp);
    if (old?.zoomed === to && old.growsUp === scene.growsUp) return this.#canvas.draw();

    this.#cursor = to;
    cancelAnimationFrame(this.#frame);
    const glides = old?.tree === scene.tree && !matchMedia("(prefers-reduced-motion)").matches;
    const began = performance.now();
    const step = () => {
      const left = glides ? Math.max(0, 1 - (performance.now() - began) / GLIDE_MS) ** 3 : 0;
      this.#span = left
        ? { start: to.start + (from.start - to.start) * left, total: to.total + (from.total - to.total) * left }
        : to;
      if (left) this.#frame = requestAnimationFrame(step);
      else this.#reveal(this.#cursor ?? to, old?.tree === scene.tree || to.parent ? undefined : scene.firstDepth);
      this.#canvas.draw();
    };
    step();
  }

  /** Scrolls so that a node and some of what is under it are in sight. @param {CallNode} node @param {number} [firstDepth] In place of that. */
  #reveal({ depth }, firstDepth) {
    const [room, scrolled] = [this.scroller.clientHeight, Math.abs(this.scroller.scrollTop)];
    let wanted = Math.max(0, clamp(scrolled, (depth + 4) * ROW - room, depth * ROW));
    // After a jump, there is most room for what the node calls if it is near the top.
    if (Math.abs(wanted - scrolled) > 4 * ROW) wanted = Math.max(0, depth - 3) * ROW;
    if (firstDepth) wanted = firstDepth * ROW;
    this.#leastHeight = wanted && wanted + room;
    this.#extent.style.height = `${Math.max(this.#extent.offsetHeight, this.#leastHeight)}px`;
    this.scroller.scrollTop = this.#scene?.growsUp ? -wanted : wanted;
  }

  /**
   * The boxes of each depth, at least to `lastDepth`, and the runs of those too narrow to draw.
   * @param {Tree} tree @param {number} width @param {number} lastDepth @param {number} spareSteps
   */
  #layOut(tree, width, lastDepth, spareSteps) {
    const { start, total } = this.#span;
    const [end, lightest] = [start + total, (total * NARROWEST) / width];
    const levels = [[tree.root]];
    /** @type {(Span & {depth: number})[]} */
    const crowds = [];
    for (let depth = 1; depth <= lastDepth || spareSteps > 0; depth++) {
      const level = [];
      for (const node of levels[depth - 1]) {
        const children = tree.childrenOf(node);
        if (depth > lastDepth) spareSteps -= node.members.length;
        for (const child of children) {
          if (child.start >= end) break;
          if (child.total < lightest) {
            const last = children[children.length - 1];
            crowds.push({ depth, start: child.start, total: last.start + last.total - child.start });
            break;
          }
          if (child.start + child.total > start) level.push(child);
        }
      }
      if (!level.length) return { levels, crowds, isWhole: true };
      levels.push(level);
    }
    return { levels, crowds, isWhole: false };
  }

  /** @param {CanvasRenderingContext2D} context @param {number} width @param {number} height */
  #paint(context, width, height) {
    const scene = this.#scene;
    if (!scene?.tree.root.total) return;
    width = this.scroller.clientWidth;
    const scrolled = Math.abs(this.scroller.scrollTop);
    const [first, last] = [Math.floor(scrolled / ROW), Math.floor((scrolled + height) / ROW)];
    const isAtRest = this.#span === scene.zoomed;
    const { levels, crowds, isWhole } = this.#layOut(scene.tree, width, last, isAtRest ? MEASURING_STEPS : 0);
    this.#levels = levels;
    // A graph too costly to measure grows as it is scrolled.
    if (isAtRest)
      this.#extent.style.height = `${Math.max(this.#leastHeight, (levels.length + 1) * ROW + (isWhole ? 0 : height))}px`;

    const scale = width / this.#span.total;
    const boxOf = (/** @type {Span & {depth: number}} */ { start, total, depth }) => {
      const [left, right] = [start, start + total].map((edge) =>
        Math.round(clamp((edge - this.#span.start) * scale, 0, width)),
      );
      const y = scene.growsUp ? height + scrolled - (depth + 1) * ROW : depth * ROW - scrolled;
      return { x: left, y: Math.round(y), wide: right - left - (right - left > 2 ? 1 : 0) };
    };
    const [text, ink, plain] = [themed("text"), themed("ink"), themed("box")];
    context.fillStyle = plain;
    for (const { x, y, wide } of crowds.filter(({ depth }) => depth >= first && depth <= last).map(boxOf)) {
      context.fillRect(x, y + 3, wide, ROW - 7);
    }
    for (const node of levels.slice(first, last + 1).flat()) {
      const { x, y, wide } = boxOf(node);
      const isPlain = !node.parent || (scene.matches && !scene.matches[node.row]);
      const isAbove = node.depth < scene.zoomed.depth;
      context.globalAlpha = isAbove && !isPlain ? 0.4 : 1;
      const parts = isPlain ? [] : scene.colours(node);
      context.fillStyle = parts[0]?.[0] ?? plain;
      context.fillRect(x, y, wide, ROW - 1);
      // Dividing the whole box would make it look like two.
      let used = parts[0]?.[1] ?? 0;
      for (const [colour, weight] of parts.slice(1)) {
        context.fillStyle = colour;
        context.fillRect(x + (wide * used) / node.total, y + ROW - 1 - BAND, (wide * weight) / node.total, BAND);
        used += weight;
      }
      context.globalAlpha = 1;
      if (wide > 24) {
        context.fillStyle = isPlain || isAbove ? text : (scene.ink?.(node) ?? ink);
        context.fillText(fitted(context, scene.name(node), wide - 8), x + 4, y + ROW / 2);
      }
      const isPointedAt = node === this.#pointedAt && scene.matches?.[node.row];
      const hasCursor = node === this.#cursor && (isPointedAt || this.scroller.matches(":focus-visible"));
      if (hasCursor || (node.parent && node.row === scene.selectedRow && wide > 0)) {
        Object.assign(context, { strokeStyle: text, lineWidth: hasCursor ? 3 : 1.5 });
        context.strokeRect(x + 0.75, y + 0.75, Math.max(0.5, wide - 1.5), ROW - 2.5);
      }
    }
  }

  /** @param {MouseEvent} event */
  #nodeAt(event) {
    const { x, y } = this.#canvas.placeOf(event);
    const down = this.#scene?.growsUp ? this.scroller.clientHeight - y : y;
    const at = this.#span.start + (x / this.scroller.clientWidth) * this.#span.total;
    const level = this.#levels[Math.floor((down + Math.abs(this.scroller.scrollTop)) / ROW)];
    return level?.find((node) => node.start <= at && at < node.start + node.total);
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const node = this.#nodeAt(event);
    this.scroller.style.cursor = node ? "pointer" : "";
    if (node && this.#scene) showTip(event, ...this.#scene.describe(node));
    else hideTip();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [scene, node] = [this.#scene, this.#cursor];
    if (!scene || !node || event.altKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      return this.pick(node, scene.tree, event.key === "Enter" ? "zoom" : "select");
    }
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const level = this.#levels[node.depth] ?? [];
    const [inner, outer] = [this.#levels[node.depth + 1]?.find((its) => its.parent === node), node.parent];
    const next = {
      ArrowLeft: level[level.indexOf(node) - 1],
      ArrowRight: level[level.indexOf(node) + 1],
      ArrowDown: scene.growsUp ? outer : inner,
      ArrowUp: scene.growsUp ? inner : outer,
    }[event.key];
    this.#cursor = next ?? node;
    this.#spoken.textContent = el("p", "", ...scene.describe(this.#cursor)).textContent;
    this.#reveal(this.#cursor);
    this.#canvas.draw();
  }
}
