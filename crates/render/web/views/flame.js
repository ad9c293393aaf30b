// The flame graph, with its controls.

import { el, fill, remembered } from "#web/dom";
import { Tally } from "#web/model/slice";
import { Tree } from "#web/model/tree";
import { colouring, colouringsOf } from "#web/views/colourings";
import { Zoomable } from "#web/views/zoomable";
import { choice, legend, notice, swatch, table } from "#web/widgets/parts";
import { amount, measured, percent } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Child } from "#web/dom" */
/** @import { Paint } from "#web/model/data" */
/** @import { Slice } from "#web/model/slice" */
/** @import { CallNode } from "#web/model/tree" */
/** @import { Colouring } from "#web/views/colourings" */

/** A function has one shade everywhere, which tells it from its neighbours. @param {Paint} paint @param {number} row */
export const shadeOf = ({ shades }, row) => shades[row % shades.length];

/** The choice that the flame graphs and the call tree share. @param {App} app */
export const directionChoice = (app) =>
  choice(
    "Direction",
    [
      ["", "Top down"],
      ["up", "Bottom up"],
    ],
    (calls) => app.set({ calls, zoom: "", changed: "", node: "" }),
  );

/** @param {App} app */
export const clickHint = ({ hasSource }) =>
  el(
    "span",
    "faint hint",
    `Click to zoom, Shift-click to select, ${hasSource ? "Ctrl-click for the source, " : ""}Esc to go back`,
  );

/** What a view of stacks must say before it is believed. @param {App} app @param {Slice} slice */
export function caveatOf(app, slice) {
  if (!slice.sum)
    return notice(app.isFiltered ? "There are no samples in this selection." : "Every weight of this metric is 0.");
  const isEstimated = app.report.answers.measures[app.metric].is_estimated;
  return (
    isEstimated &&
    notice("The file has callers and callees but no stacks, so these paths are estimates. Self weights are exact.")
  );
}

/** @param {App} app @returns {Part} */
export function flameView(app) {
  const { answers, stacks } = app.report;
  const treeOf = remembered(
    (/** @type {Slice} */ slice, /** @type {boolean} */ isBottomUp) => new Tree(stacks, slice.self, isBottomUp),
  );
  const colouringOf = remembered((/** @type {Slice} */ slice, /** @type {string} */ name) =>
    colouring(app.report, slice, name),
  );
  /** A function can run at several tiers, or for several activities, under one path. */
  const partsOf = remembered((/** @type {Tree} */ tree, /** @type {Colouring} */ { keyOf }) => {
    /** @type {Map<CallNode, [number, number][]>} */
    const known = new Map();
    return (/** @type {CallNode} */ node) => {
      let parts = known.get(node);
      if (!parts) {
        const weights = new Tally();
        node.members.forEach((member, index) => weights.add(keyOf(member), tree.weights[node.origins[index]]));
        known.set(node, (parts = weights.sorted()));
      }
      return parts;
    };
  });

  const colourings = colouringsOf(app.report);
  const direction = directionChoice(app);
  const growth = choice(
    "Shape",
    [
      ["", "Icicle"],
      ["bottom", "Flame"],
    ],
    (root) => app.set({ root }),
  );
  const colour = choice("Colour", colourings, (name) => app.set({ colour: name }));
  const [key, caveat] = [el("footer"), el("div")];
  const zoomable = new Zoomable(app, "zoom");
  const toolbar = el(
    "div",
    "toolbar",
    direction.element,
    growth.element,
    colourings.length > 1 && colour.element,
    zoomable.reset,
    zoomable.stepper.element,
  );

  function update() {
    const { slice, state } = app;
    if (!slice) return;
    const colourName = colourings.some(([name]) => name === state.colour) ? state.colour : "";
    const [tree, colours] = [treeOf(slice, state.calls === "up"), colouringOf(slice, colourName)];
    const parts = partsOf(tree, colours);
    direction.show(tree.isBottomUp ? "up" : "");
    growth.show(state.root);
    colour.show(colourName);
    fill(caveat, caveatOf(app, slice));
    fill(key, legend(colours.legend), clickHint(app));

    const name = (/** @type {CallNode} */ node) =>
      app.report.label(node.row) ?? `all · ${measured(node.total, slice.metric)}`;
    const line = (/** @type {Child[]} */ label, /** @type {number} */ weight) => [
      label,
      percent(slice.share(weight)),
      amount(weight, slice.metric.unit),
    ];
    /** @param {CallNode} node */
    const describe = (node) => {
      const isInlined = node.members.length > 0 && node.members.every((member) => stacks.isInlined(member));
      const rows = [line([tree.isBottomUp ? "Self, by this path" : "Total"], node.total)];
      if (!tree.isBottomUp) rows.push(line(["Self"], tree.sumOf(node, slice.self)));
      // The weight under a frame is not all of that frame's own activity, so only tiers are given weights.
      for (const [its, weight] of parts(node)) {
        const { label, tint } = colours.paints[its];
        const named = [swatch(tint), label];
        rows.push(colourName === "tier" ? line(named, weight) : [named]);
      }
      const place = [answers.rows.places[node.row], isInlined && "inlined"].filter(Boolean).join(" · ");
      return [
        el("strong", "", (app.report.names[node.row] ?? name(node)).slice(0, 600)),
        el("p", "faint", place),
        table([":", ":number", ":number faint"], rows),
      ];
    };
    zoomable.show({
      tree,
      growsUp: state.root === "bottom",
      name,
      colours: (node) => parts(node).map(([its, weight]) => [shadeOf(colours.paints[its], node.row), weight]),
      describe,
    });
  }
  return { element: el("div", "view", toolbar, caveat, zoomable.caveat, zoomable.graph.element, key), update };
}
