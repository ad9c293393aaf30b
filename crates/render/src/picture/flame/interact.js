// Hover, zoom and search for a jitlens flame graph. Without it the picture is still whole.

(() => {
  "use strict";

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
   * @property {string} name
   * @property {number} depth
   * @property {number} start In the metric's unit, like `weight`.
   * @property {number} weight
   * @property {Frame | undefined} parent
   */

  const picture = /** @type {SVGSVGElement} */ (
    document.currentScript?.closest("svg")
  );
  const layer = /** @type {SVGGElement} */ (picture.querySelector("#frames"));
  const { width, height } = picture.viewBox.baseVal;
  const frames = readFrames();
  const root = frames[0];
  const frameOf = new Map(
    frames.map((frame) => [/** @type {Element} */ (frame.group), frame]),
  );

  /** @returns {Frame[]} Depth first. */
  function readFrames() {
    /** @type {Frame[]} */
    const path = [];
    return Array.from(layer.querySelectorAll("g"), (group) => {
      const [depth, start, weight] = (group.dataset.span ?? "")
        .split(" ")
        .map(Number);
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
    return fit(name, pixels) === name
      ? name
      : fit(name.replace(/^[a-z0-9_./]*[./](?=[A-Z])/, ""), pixels);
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
    for (let caller = target.parent; caller; caller = caller.parent)
      callers.add(caller);
    const inside = new Set([target]);
    for (const frame of frames) {
      if (frame.parent && inside.has(frame.parent)) inside.add(frame);
      frame.group.setAttribute(
        "class",
        inside.has(frame) ? "" : callers.has(frame) ? "caller" : "outside",
      );
      if (callers.has(frame)) place(frame, MARGIN, room);
      if (!inside.has(frame)) continue;
      const scale = room / target.weight;
      place(
        frame,
        MARGIN + (frame.start - target.start) * scale,
        frame.weight * scale,
      );
    }
    reset.disabled = target === root;
  }

  /** Marks the frames that match, and says what share of the weight has one on its stack. */
  function search() {
    /** @type {RegExp | undefined} */
    let pattern;
    try {
      pattern = query.value ? new RegExp(query.value) : undefined;
      matched.textContent = "";
    } catch {
      matched.textContent = "not a regular expression";
    }
    /** @type {Set<Frame | undefined>} */
    const covered = new Set();
    let weight = 0;
    for (const frame of frames) {
      const matches = frame !== root && (pattern?.test(frame.name) ?? false);
      frame.rect.classList.toggle("match", matches);
      if (matches && !covered.has(frame.parent)) weight += frame.weight;
      if (matches || covered.has(frame.parent)) covered.add(frame);
    }
    layer.classList.toggle("searching", pattern !== undefined);
    if (!pattern) return;
    const bound = "partial" in picture.dataset ? "at least " : "";
    matched.textContent = `Matched ${bound}${((100 * weight) / root.weight).toFixed(2)}% of all`;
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

  const holder = picture.appendChild(
    document.createElementNS(SVG, "foreignObject"),
  );
  holder.setAttribute("width", `${width}`);
  holder.setAttribute("height", `${TOOLBAR_HEIGHT}`);

  /**
   * @param {Element} parent
   * @param {string} tag
   * @param {Partial<HTMLInputElement>} properties
   */
  function add(parent, tag, properties) {
    return parent.appendChild(
      Object.assign(document.createElementNS(HTML, tag), properties),
    );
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
    const bottom =
      ((visualViewport?.height ?? innerHeight) - box.top) *
      (height / box.height);
    holder.setAttribute("y", `${Math.min(height, bottom) - TOOLBAR_HEIGHT}`);
  }

  /** @param {Event} event */
  const frameAt = (event) =>
    frameOf.get(/** @type {Element} */ (event.target).closest("g") ?? layer);

  picture.addEventListener("mouseover", (event) => {
    const frame = frameAt(event);
    name.textContent = frame?.name ?? HINT;
    figures.textContent = frame
      ? `${frame.title.slice(frame.name.length + 1)}  ${frame.group.dataset.remark}`
      : "";
  });
  layer.addEventListener("click", (event) => zoom(frameAt(event) ?? root));
  reset.addEventListener("click", () => zoom(root));
  query.addEventListener("input", search);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      query.value = "";
      search();
      zoom(root);
    } else if (
      event.key === "f"
        ? event.ctrlKey || event.metaKey
        : event.key === "/" && event.target !== query
    ) {
      event.preventDefault();
      query.focus({ preventScroll: true });
    }
  });
  addEventListener("scroll", followScroll);
  addEventListener("resize", followScroll);
  // A tall graph is read from its root. A page that embeds the picture keeps its own place.
  addEventListener("load", () => {
    const isAlone = picture.parentNode === document && window === top;
    if (isAlone && root.rect.getBoundingClientRect().bottom > innerHeight)
      scrollTo(0, height);
    followScroll();
  });
  followScroll();
})();
