// Small pieces that the views share.

import { el } from "#web/dom";
import { capitalised, count, scopedParts } from "#web/words";

/** @import { Child } from "#web/dom" */
/** @import { Term } from "#web/model/data" */

/** @param {Term} its */
export const term = ({ word, tone }) => el("span", tone, word);

/** @param {string} title @param {Child} aside @param {(Child | Child[])[]} content */
export const card = (title, aside, ...content) =>
  el(
    "section",
    { class: "card", "aria-label": title },
    el("header", "", el("h2", "", title), aside && el("span", "faint", aside)),
    ...content,
  );

/**
 * A sentence from the command line, where backticks mark what to type, as a dash marks a flag.
 * @param {string} text
 * @param {boolean} mayCapitalise False where the first word could be a name.
 */
export function prose(text, mayCapitalise = true) {
  const sentence = mayCapitalise ? text.replace(/^[a-z]+(?=[ ,:])/, capitalised) : text;
  return sentence
    .split(/(`[^`]*`|(?<= )--?[A-Za-z][\w:+=-]*)/)
    .map((part, index) => (index % 2 ? el("code", "", part.replaceAll("`", "")) : part));
}

/** @param {string} text */
export const notice = (text) => el("p", "notice", prose(text));

/** @param {string[]} texts */
export const notes = (texts, mayCapitalise = true) =>
  texts.length > 0 &&
  el(
    "ul",
    "notes",
    texts.map((text) => el("li", "", prose(text, mayCapitalise))),
  );

/** A function's name, whose outer scopes give way first when there is too little room. @param {string} name */
export const scoped = (name) =>
  scopedParts(name).map((part, index) => part && el("span", index ? "end" : "scope", part));

/** @param {string} place @param {boolean} isNeeded Whether it tells namesakes apart, and so must keep its room. */
export const placeOf = (place, isNeeded) =>
  el("span", { class: isNeeded ? "place needed" : "place", title: place }, place);

/** @param {string} colour */
export function swatch(colour) {
  const element = el("i", "swatch");
  element.style.background = colour;
  return element;
}

/** @param {{label: string, colour: string}[]} entries */
export const legend = (entries) =>
  el(
    "div",
    "legend",
    entries.map(({ label, colour }) => el("span", "", swatch(colour), label)),
  );

/** Parts of a whole, side by side. @param {{share: number, colour?: string, label?: string}[]} parts */
export function bar(parts, style = "") {
  const segments = parts
    .filter(({ share }) => share > 0)
    .map(({ share, colour, label = "" }) => {
      const segment = el("i", { title: label });
      Object.assign(segment.style, { width: `${share * 100}%`, background: colour });
      return segment;
    });
  return el("span", `bar ${style}`, segments);
}

/** @param {string} label @param {string} value @param {string} [detail] */
export const figure = (label, value, detail) =>
  el("div", "figure", el("span", "faint", label), el("strong", "", value), detail && el("span", "faint", detail));

/** @param {string} text @param {() => void} onclick */
export const button = (text, onclick, style = "button") =>
  el("button", { class: style, type: "button", onclick }, text);

/**
 * A short table. Each heading is its title, a colon, and the class of its column.
 * @param {string[]} headings
 * @param {(Child | Child[])[][]} rows
 */
export function table(headings, rows) {
  const columns = headings.map((heading) => heading.split(":"));
  const head = el(
    "tr",
    "",
    columns.map(([title, style]) => el("th", style, title)),
  );
  const body = rows.map((cells) =>
    el(
      "tr",
      "",
      cells.map((cell, index) => el("td", columns[index][1], cell)),
    ),
  );
  return el("table", "", columns.some(([title]) => title) && el("thead", "", head), el("tbody", "", body));
}

/**
 * Shows the first of many items, with a button for more.
 * @template T
 * @param {T[]} items
 * @param {number} shown
 * @param {(items: T[]) => Child | Child[]} render
 * @returns {HTMLElement}
 */
export function firstOf(items, shown, render) {
  const showMore = () => {
    const longer = firstOf(items, shown + 200, render);
    element.replaceWith(longer);
    longer.focus({ preventScroll: true });
  };
  const more = items.length > shown && button(`Show more (${count(items.length - shown)} left)`, showMore, "link more");
  const element = el("div", { tabindex: "-1" }, render(items.slice(0, shown)), more);
  return element;
}

/**
 * A row of buttons of which one is pressed.
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {(value: string) => void} choose
 */
export function choice(label, options, choose) {
  const buttons = options.map(([value, text]) => button(text, () => choose(value), ""));
  return {
    element: el("div", { class: "choice", role: "group", "aria-label": label }, buttons),
    show: (/** @type {string} */ chosen) =>
      buttons.forEach((its, index) => (its.ariaPressed = String(options[index][0] === chosen))),
  };
}

/**
 * Previous and Next, which the keys `N` and `n` press too.
 * @param {(index: number) => void} go Gets the index of the item to show.
 */
export function stepper(go) {
  let [at, length] = [0, 0];
  const status = el("output", "faint");
  const step = (/** @type {number} */ by) => () => go(at < 0 ? 0 : (at + by + length) % length);
  const element = el(
    "div",
    "stepper",
    status,
    button("Previous", step(-1), "button previous"),
    button("Next", step(1), "button next"),
  );
  /** @param {number} index -1 for none yet. @param {number} all @param {string} noun */
  function show(index, all, noun) {
    [at, length] = [index, all];
    element.hidden = all === 0;
    status.textContent = index < 0 ? `${count(all)} ${noun}` : `${count(index + 1)} of ${count(all)} ${noun}`;
  }
  show(-1, 0, "");
  return { element, show };
}
