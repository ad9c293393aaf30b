// The differential flame graph. A box is as wide as its weight before and after together, so what vanished is seen too.

import { fillOf, mix } from "#web/colours";
import { el, remembered } from "#web/dom";
import { linksOf, totalsOf } from "#web/model/stacks";
import { Tree } from "#web/model/tree";
import { directionChoice } from "#web/views/flame";
import { FlameGraph } from "#web/widgets/flame_graph";
import { button, card, legend, table } from "#web/widgets/parts";
import { amount, percent, relative } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Comparison, Metric } from "#web/model/data" */
/** @import { CallNode } from "#web/model/tree" */

const UNCHANGED = "#cbd0d8";
/** How strong a colour may be where the function's change is not significant. */
const TINT = 0.4;

/** How many of the frames that nearly all stacks share can be scrolled past. @param {Tree} tree */
function trunkOf(tree) {
  let node = tree.root;
  while (!tree.isBottomUp && tree.childrenOf(node)[0]?.total > tree.root.total * 0.9) node = tree.childrenOf(node)[0];
  return Math.max(0, node.depth - 8);
}

/** @param {App} app @param {Comparison} diff @param {Metric} metric @returns {Part} */
export function changeGraph(app, diff, metric) {
  const { names, answers } = app.report;
  const [better, worse] = [answers.palette.better, answers.palette.worse].map((colour) => fillOf(colour, 0));
  const stacks = linksOf(diff.tree.depths, diff.tree.rows);
  const self = [diff.tree.before, diff.tree.after].map((weights) => Float64Array.from(weights));
  const totals = self.map((weights) => totalsOf(stacks, weights));
  const significant = new Set(diff.rows.filter((_, index) => diff.functions[index].significant));
  const wholes = [diff.total?.before ?? 0, diff.total?.after ?? 0];

  const treeOf = remembered(
    (/** @type {boolean} */ isBottomUp) =>
      new Tree(
        stacks,
        self[1].map((after, stack) => after + diff.scale * self[0][stack]),
        isBottomUp,
      ),
  );
  const zoomOf = remembered((/** @type {Tree} */ tree, /** @type {string} */ address) => tree.find(address));
  const graph = new FlameGraph((node, tree, zooms) => {
    app.set({ fn: node.parent ? `${node.row}` : "", changed: zooms ? tree.addressOf(node) : app.state.changed });
  });
  const direction = directionChoice(app);
  const reset = button("Reset zoom", () => app.set({ changed: "" }));
  const key = legend([
    { label: "more", colour: worse },
    { label: "less, or gone", colour: better },
    { label: "pale: the function's self weight is within noise", colour: mix(UNCHANGED, worse, TINT / 2) },
  ]);

  function update() {
    const tree = treeOf(app.state.calls === "up");
    const zoomed = zoomOf(tree, app.state.changed);
    direction.show(tree.isBottomUp ? "up" : "");
    reset.hidden = !zoomed.parent;
    const sidesOf = (/** @type {CallNode} */ node) =>
      node.parent ? (tree.isBottomUp ? self : totals).map((weights) => tree.sumOf(node, weights)) : wholes;
    const name = (/** @type {CallNode} */ node) => names[node.row] ?? "all";
    /** @param {CallNode} node @returns {[string, number][]} */
    function colours(node) {
      const [before, after] = sidesOf(node);
      const change = (after - diff.scale * before) / Math.max(after, diff.scale * before);
      const strength = significant.has(node.row) ? Math.min(1, Math.abs(change) * 2.5) : Math.abs(change) * TINT;
      return [[mix(UNCHANGED, change > 0 ? worse : better, strength), node.total]];
    }
    /** @param {CallNode} node */
    function describe(node) {
      const sides = sidesOf(node);
      const rows = sides.map((weight, side) => [
        ["Before", "After"][side],
        percent(weight / wholes[side]),
        amount(weight, metric.unit),
      ]);
      const verdict =
        node.parent &&
        `The function's self weight ${significant.has(node.row) ? "changed beyond" : "is within"} noise.`;
      return [
        el("strong", "", name(node).slice(0, 600)),
        table([":", ":number", ":number"], [...rows, ["Change", "", relative(sides[0], sides[1])]]),
        el("p", "faint", verdict),
      ];
    }
    graph.show({
      tree,
      zoomed,
      growsUp: false,
      firstDepth: trunkOf(tree),
      selectedRow: app.selected,
      matches: app.matches?.rows,
      name,
      colours,
      describe,
    });
  }
  const aside = "widths are before and after together";
  return {
    element: card("Where it changed", aside, el("div", "toolbar", direction.element, reset, key), graph.element),
    update,
  };
}
