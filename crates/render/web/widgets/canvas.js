// A canvas that fills its parent, is sharp on dense screens, and is painted again when its size or the theme changes.

import { el } from "#web/dom";

const FONT = "12px Inter, system-ui, sans-serif";

/** A colour of the style sheet, such as `text`. @param {string} name */
export const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

export class Canvas {
  /** @param {(context: CanvasRenderingContext2D, width: number, height: number) => void} paint */
  constructor(paint) {
    this.element = el("canvas");
    this.paint = paint;
    new ResizeObserver(() => this.draw()).observe(this.element);
    addEventListener("themechange", () => this.draw());
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const context = this.element.getContext("2d");
    if (!context || !width || !height) return;
    const [wide, high] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (this.element.width !== wide || this.element.height !== high)
      Object.assign(this.element, { width: wide, height: high });
    context.resetTransform();
    context.clearRect(0, 0, wide, high);
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { font: FONT, textAlign: "left", textBaseline: "middle", textRendering: "optimizeSpeed" });
    this.paint(context, width, height);
  }

  /** Where a pointer is on the canvas. @param {MouseEvent} event */
  placeOf(event) {
    const { left, top } = this.element.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }
}

/** The least of 1, 2 and 5 times a power of ten that is at least `size`. @param {number} size */
export function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return power * ([1, 2, 5].find((factor) => factor * power >= size) ?? 10);
}
