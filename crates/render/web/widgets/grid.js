// A table of any length: only the rows in sight are in the document.

import { clamp, el, fill } from "#web/dom";

/** @import { Child } from "#web/dom" */

const ROW_HEIGHT = 26;
/** Browsers cap an element's height. Past this, a pixel of scrolling moves by more than a pixel of rows. */
const MOST_PIXELS = 8_000_000;
const NAMES = "minmax(var(--names), 1fr)";
let grids = 0;

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [width] A CSS length. The column of names has none, and takes the room that is left.
 * @property {string} [style]
 * @property {(item: T, inSight: T[]) => Child | Child[]} cell
 * @property {string} [key] Names the column in the URL, if it can be sorted by.
 * @property {(item: T) => number | string} [value] Numbers sort largest first.
 */

/**
 * @template T
 * @typedef {object} Options
 * @property {string} label
 * @property {Column<T>[]} columns
 * @property {(item: T, isStep: boolean) => void} pick
 * @property {(sort: string) => void} [sort]
 * @property {(item: T) => Record<string, string>} [attributes]
 * @property {(key: string, item: T) => boolean} [press] Returns whether it used the key.
 * @property {string} [role]
 */

/** @template T */
export class Grid {
  /** @type {T[]} */
  items = [];
  cursor = -1;
  #sort = "";
  #id = `grid-${grids++}`;
  #head = el("div", { class: "row head", role: "row" });
  #rows = el("div", { class: "rows", role: "rowgroup" });
  #extent = el("div");

  /** @param {Options<T>} options */
  constructor(options) {
    this.options = options;
    const attributes = { class: "grid", tabindex: "0", role: options.role ?? "grid", "aria-label": options.label };
    this.element = el("div", attributes, el("div", "window", this.#head, this.#rows), this.#extent);
    // With little room the names come first, and the rest is reached by scrolling.
    const fixed = options.columns.flatMap(({ width }) => width ?? []);
    this.element.style.setProperty("--columns", options.columns.map(({ width }) => width ?? NAMES).join(" "));
    this.element.style.setProperty("--names-first", [NAMES, ...fixed].join(" "));
    this.element.style.setProperty("--least", `calc(${["24px", "var(--names)", ...fixed].join(" + ")})`);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
    this.#drawHead();
  }

  /** Shows items in the order given, or by the column that `sort` names. @param {T[]} items */
  show(items, sort = "") {
    const value = this.options.columns.find(({ key }) => key === sort.replace(/^-/, ""))?.value;
    if (value) {
      const values = items.map(value);
      const sign = (sort.startsWith("-") ? -1 : 1) * (typeof values[0] === "string" ? -1 : 1);
      const order = items.map((_, index) => index);
      order.sort((a, b) => (values[a] === values[b] ? a - b : values[a] < values[b] ? sign : -sign));
      items = order.map((index) => items[index]);
    }
    this.items = items;
    this.cursor = Math.min(this.cursor, items.length - 1);
    if (sort !== this.#sort) {
      this.#sort = sort;
      this.element.scrollTop = 0;
      this.#drawHead();
    }
    this.draw();
  }

  /** Puts the cursor on a row, or nowhere for -1, and brings it into sight. @param {number} index */
  moveTo(index) {
    this.cursor = index;
    const { top, room, ratio } = this.#geometry();
    let wanted = clamp(top, (index + 1) * ROW_HEIGHT - room, index * ROW_HEIGHT);
    // After a jump, what is around the row matters too.
    if (Math.abs(wanted - top) > 2 * ROW_HEIGHT) wanted = Math.max(0, index * ROW_HEIGHT - room / 2);
    if (index >= 0 && wanted !== top) this.element.scrollTop = (wanted > top ? Math.ceil : Math.floor)(wanted / ratio);
    this.draw();
  }

  /** Moves to a row as the user would. @param {number} index @param {boolean} isStep */
  pick(index, isStep) {
    this.moveTo(index);
    this.options.pick(this.items[index], isStep);
  }

  #geometry() {
    const room = Math.max(ROW_HEIGHT, this.element.clientHeight - this.#head.offsetHeight);
    const beyond = Math.max(0, this.items.length * ROW_HEIGHT - room);
    const extent = Math.min(beyond, MOST_PIXELS);
    this.#extent.style.height = `${extent}px`;
    const ratio = extent ? beyond / extent : 1;
    return { room, ratio, top: this.element.scrollTop * ratio };
  }

  draw() {
    const { columns, attributes } = this.options;
    const { top, room } = this.#geometry();
    const first = Math.max(0, Math.floor(top / ROW_HEIGHT));
    const inSight = this.items.slice(first, first + Math.ceil(room / ROW_HEIGHT) + 1);
    const rows = inSight.map((item, offset) => {
      const index = first + offset;
      const cells = columns.map(({ style = "", width, cell }) =>
        el("div", { class: width ? style : "names", role: "gridcell" }, cell(item, inSight)),
      );
      const place = {
        id: `${this.#id}-${index}`,
        "aria-rowindex": `${index + 2}`,
        "aria-selected": `${index === this.cursor}`,
      };
      return el(
        "div",
        { class: "row", role: "row", onclick: () => this.pick(index, true), ...place, ...attributes?.(item) },
        cells,
      );
    });
    fill(this.#rows, rows, !rows.length && el("p", "empty", "Nothing matches.")).style.translate =
      `0 ${first * ROW_HEIGHT - top}px`;
    this.element.ariaRowCount = `${this.items.length + 1}`;
    this.element.setAttribute("aria-activedescendant", `${this.#id}-${this.cursor}`);
  }

  #drawHead() {
    const hadFocus = this.#head.contains(document.activeElement);
    const cells = this.options.columns.map(({ title, style = "", width, key }) => {
      const [isSorted, isReversed] = [this.#sort === key, this.#sort === `-${key}`];
      const isDescending = isSorted === style.includes("number");
      const order = isSorted || isReversed ? (isDescending ? "descending" : "ascending") : "";
      const onclick = () => this.options.sort?.(isSorted ? `-${key}` : `${key}`);
      return el(
        "div",
        { class: width ? style : "names", role: "columnheader", "aria-sort": order },
        key ? el("button", { onclick }, title) : title,
      );
    });
    fill(this.#head, cells);
    if (hadFocus) /** @type {HTMLElement | null} */ (this.#head.querySelector("[aria-sort] button"))?.focus();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.target !== this.element || event.altKey || event.metaKey || !this.items.length) return;
    const page = Math.floor(this.#geometry().room / ROW_HEIGHT);
    const moves = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
      Enter: 0,
    };
    const move = /** @type {Record<string, number | undefined>} */ (moves)[event.key];
    if (move !== undefined) this.pick(clamp(this.cursor + move, 0, this.items.length - 1), move === 0);
    else if (this.cursor < 0 || !this.options.press?.(event.key, this.items[this.cursor])) return;
    event.preventDefault();
  }
}
