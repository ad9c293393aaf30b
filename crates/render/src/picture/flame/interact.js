// Hover, zoom and search for a jitlens flame graph. Without it the picture is still whole.

import { search } from "#web/model/search";
import { unpack } from "#web/model/unpack";

/** @import { Saved } from "#web/model/data" */
/** @import { Outcome } from "#web/model/search" */

const MARGIN = 10;
const PADDING = 3;
const LEAST_OUTLINED = 3;
const TOOLBAR_HEIGHT = 30;
const CHAR_WIDTH = 7.25;
const SVG = "http://www.w3.org/2000/svg";
const HTML = "http://www.w3.org/1999/xhtml";

/**
 * @typedef {object} Frame
 * @property {SVGGElement} group
 * @property {SVGRectElement} rect
 * @property {string} title
 * @property {string} name As its label has it, which may end in a place.
 * @property {number} depth
 * @property {number} start In the metric's unit, like `weight`.
 * @property {number} weight
 * @property {Frame | undefined} parent
 */

const picture = /** @type {SVGSVGElement} */ (document.currentScript?.closest("svg"));
const layer = /** @type {SVGGElement} */ (picture.querySelector("#frames"));
const { width, height } = picture.viewBox.baseVal;
const frames = readFrames();
const root = frames[0];
const frameOf = new Map(frames.map((frame) => [/** @type {Element} */ (frame.group), frame]));

/** @returns {Frame[]} Depth first. */
function readFrames() {
  /** @type {Frame[]} */
  const path = [];
  return Array.from(layer.querySelectorAll("g"), (group) => {
    const [depth, start, weight] = (group.dataset.span ?? "").split(" ").map(Number);
    const title = group.firstElementChild?.textContent ?? "";
    const rect = /** @type {SVGRectElement} */ (group.children[1]);
    const name = title.slice(0, title.lastIndexOf(" ("));
    path[depth] = {
      group,
      rect,
      title,
      name,
      depth,
      start,
      weight,
      parent: path[depth - 1],
    };
    return path[depth];
  });
}

/**
 * As much of a name as fits. A character that the font lacks comes from another, which may be wider.
 * @param {string} name
 * @param {number} pixels
 */
function fit(name, pixels) {
  const room = Math.floor(pixels / CHAR_WIDTH);
  let [used, start] = [0, ""];
  for (const character of name) {
    used += character < "\u0500" ? 1 : 3;
    if (used > room) return room < 3 ? "" : `${start}…`;
    if (used < room) start += character;
  }
  return name;
}

/**
 * A Java package goes first, as it tells least.
 * @param {string} name
 * @param {number} pixels
 */
function shorten(name, pixels) {
  return fit(name, pixels) === name ? name : fit(name.replace(/^[a-z0-9_./]*[./](?=[A-Z])/, ""), pixels);
}

/**
 * @param {Frame} frame
 * @param {number} x
 * @param {number} pixels
 */
function place({ group, rect, name }, x, pixels) {
  rect.setAttribute("x", `${x}`);
  rect.setAttribute("width", `${pixels}`);
  rect.setAttribute("stroke", pixels < LEAST_OUTLINED ? "none" : "#fff");
  rect.nextElementSibling?.remove();
  const label = shorten(name, pixels - 2 * PADDING);
  if (!label) return;
  const text = group.appendChild(document.createElementNS(SVG, "text"));
  text.setAttribute("x", `${x + PADDING}`);
  text.setAttribute("y", `${Number(rect.getAttribute("y")) + 11.5}`);
  text.textContent = label;
}

/** @param {Frame} target */
function zoom(target) {
  const room = width - 2 * MARGIN;
  /** @type {Set<Frame>} */
  const callers = new Set();
  for (let caller = target.parent; caller; caller = caller.parent) callers.add(caller);
  const inside = new Set([target]);
  for (const frame of frames) {
    if (frame.parent && inside.has(frame.parent)) inside.add(frame);
    frame.group.setAttribute("class", inside.has(frame) ? "" : callers.has(frame) ? "caller" : "outside");
    if (callers.has(frame)) place(frame, MARGIN, room);
    if (!inside.has(frame)) continue;
    const scale = room / target.weight;
    place(frame, MARGIN + (frame.start - target.start) * scale, frame.weight * scale);
  }
  reset.disabled = target === root;
}

/** What a search looks at. @param {Frame} frame */
const bareName = ({ name, group }) => name.slice(0, Number(group.dataset.nameLength ?? Infinity));

/**
 * @typedef {object} Stacks
 * @property {string[]} names
 * @property {number[]} parents An earlier index, or -1.
 * @property {number[]} keys Indices into `names`.
 * @property {number[]} weights Each stack's own.
 */

/** All stacks of the profile that the picture holds, also those too narrow to draw. @returns {Promise<Stacks>} */
async function savedStacks() {
  /** @param {string} tag */
  const unpackAll = (tag) => unpack(Array.from(picture.querySelectorAll(tag), (its) => its.textContent).join(""));
  /** @type {[Saved, [string, string][]]} */
  const [saved, spellings] = await Promise.all([unpackAll("metadata"), unpackAll("desc")]);
  const shown = new Map(spellings);
  const weights = saved.stack_frames.map(() => 0);
  for (const table of saved.tables)
    table.stacks.forEach((stack, row) => (weights[stack - 1] += table.weights[0].values[row]));
  return {
    names: saved.functions.map(({ name }) => shown.get(saved.strings[name - 1]) ?? saved.strings[name - 1]),
    parents: saved.parent_distances.map((distance, stack) => (distance ? stack - distance : -1)),
    keys: saved.stack_frames.map((frame) => saved.frames[frame - 1].function - 1),
    weights,
  };
}

/** @type {Promise<Stacks | undefined> | undefined} */
let unpacked;

/** The share of the weight that has a match on its stack. @param {Stacks} stacks @param {Uint8Array} isMatch By name. */
function shareInSaved({ parents, keys, weights }, isMatch) {
  const isUnder = new Uint8Array(keys.length);
  let [under, all] = [0, 0];
  keys.forEach((key, stack) => {
    isUnder[stack] = isMatch[key] || isUnder[parents[stack]];
    under += isUnder[stack] * weights[stack];
    all += weights[stack];
  });
  return under / (all || 1);
}

/** Marks the frames that match, and says what share of the weight has one on its stack. */
async function find() {
  // A comparison holds no profile, and a damaged picture may not. Then only what is drawn can count.
  if (picture.querySelector("metadata")) unpacked ??= savedStacks().catch(() => undefined);
  const stacks = await unpacked;
  const first = stacks?.names.length ?? 0;
  const names = (stacks?.names ?? []).concat(frames.map((frame) => (frame === root ? "" : bareName(frame))));
  /** @param {Outcome} outcome */
  function show({ matches, remark }) {
    /** @type {Set<Frame | undefined>} */
    const covered = new Set();
    let weight = 0;
    frames.forEach((frame, index) => {
      const isMatch = frame !== root && matches?.rows[first + index] === 1;
      frame.rect.classList.toggle("match", isMatch);
      if (isMatch && !covered.has(frame.parent)) weight += frame.weight;
      if (isMatch || covered.has(frame.parent)) covered.add(frame);
    });
    layer.classList.toggle("searching", matches !== undefined);
    matched.textContent = remark;
    if (!matches) return;
    const share = stacks ? shareInSaved(stacks, matches.rows) : weight / root.weight;
    const bound = !stacks && "partial" in picture.dataset ? "at least " : "";
    matched.textContent = `Matched ${bound}${(100 * share).toFixed(2)}% of all${remark && `, ${remark}`}`;
  }
  show(search(names, query.value ?? "", show));
}

const style = picture.appendChild(document.createElementNS(SVG, "style"));
style.textContent = `
  #frames g { cursor: pointer }
  #frames g:hover rect { stroke: #000 }
  #frames .outside { display: none }
  #frames .caller { opacity: 0.5 }
  #frames.searching rect { fill-opacity: 0.35 }
  #frames.searching rect.match { fill: #ff6ee6; fill-opacity: 1 }
  #frames.searching text { fill: #1a1a1a }
  #toolbar { display: flex; gap: 10px; align-items: center; height: 100%; padding: 0 ${MARGIN}px;
    background: #f2f2f2; color: #1a1a1a; white-space: pre }
  #toolbar * { font: inherit }
  #name { overflow: hidden; text-overflow: ellipsis }
  #figures { flex: 1 0 auto }`;

const holder = picture.appendChild(document.createElementNS(SVG, "foreignObject"));
holder.setAttribute("width", `${width}`);
holder.setAttribute("height", `${TOOLBAR_HEIGHT}`);

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Partial<HTMLInputElement>} properties
 */
function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElementNS(HTML, tag), properties));
}

const HINT = "Click a frame to zoom";
const toolbar = add(holder, "div", { id: "toolbar" });
const name = add(toolbar, "span", { id: "name", textContent: HINT });
const figures = add(toolbar, "span", { id: "figures" });
const matched = add(toolbar, "span", { id: "matched", role: "status" });
const query = add(toolbar, "input", {
  id: "search",
  placeholder: "Search (regex)",
  ariaLabel: "Search",
});
const reset = add(toolbar, "button", {
  id: "reset",
  textContent: "Reset zoom",
  disabled: true,
});

/** Keeps the toolbar in sight on a picture that is taller than the window. */
function followScroll() {
  const box = picture.getBoundingClientRect();
  const bottom = ((visualViewport?.height ?? innerHeight) - box.top) * (height / box.height);
  holder.setAttribute("y", `${Math.min(height, bottom) - TOOLBAR_HEIGHT}`);
}

/** @param {Event} event */
const frameAt = (event) => frameOf.get(/** @type {Element} */ (event.target).closest("g") ?? layer);

picture.addEventListener("mouseover", (event) => {
  const frame = frameAt(event);
  name.textContent = frame?.name ?? HINT;
  figures.textContent = frame ? `${frame.title.slice(frame.name.length + 1)}  ${frame.group.dataset.remark}` : "";
});
layer.addEventListener("click", (event) => zoom(frameAt(event) ?? root));
reset.addEventListener("click", () => zoom(root));
query.addEventListener("input", find);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    query.value = "";
    find();
    zoom(root);
  } else if (event.key === "f" ? event.ctrlKey || event.metaKey : event.key === "/" && event.target !== query) {
    event.preventDefault();
    query.focus({ preventScroll: true });
  }
});
addEventListener("scroll", followScroll);
addEventListener("resize", followScroll);
// A tall graph is read from its root. A page that embeds the picture keeps its own place.
addEventListener("load", () => {
  const isAlone = picture.parentNode === document && window === top;
  if (isAlone && root.rect.getBoundingClientRect().bottom > innerHeight) scrollTo(0, height);
  followScroll();
});
followScroll();
