// The differential flame graph. A box is as wide as its weight before and after together, so what vanished is seen too.

import { el, remembered } from "#web/dom";
import { linksOf, totalsOf } from "#web/model/stacks";
import { Tree } from "#web/model/tree";
import { directionChoice } from "#web/views/flame";
import { Zoomable } from "#web/views/zoomable";
import { card, legend, table } from "#web/widgets/parts";
import { amount, percent, signed } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { ChangeGraph, Comparison, Metric } from "#web/model/data" */
/** @import { CallNode } from "#web/model/tree" */

/** How many of the frames that nearly all stacks share can be scrolled past. @param {Tree} tree */
function trunkOf(tree) {
  let node = tree.root;
  while (!tree.isBottomUp && tree.childrenOf(node)[0]?.total > tree.root.total * 0.9) node = tree.childrenOf(node)[0];
  return Math.max(0, node.depth - 8);
}

/** The colour on a scale for a change from -1 to 1, rounded away from the middle. @param {string[]} scale @param {number} change */
function onScale(scale, change) {
  const middle = (scale.length - 1) / 2;
  return scale[middle + Math.sign(change) * Math.ceil(Math.abs(change) * middle)];
}

/** @param {App} app @param {Comparison} diff @param {ChangeGraph} data @param {Metric} metric @returns {Part} */
export function changeGraph(app, diff, data, metric) {
  const stacks = linksOf(data.depths, data.rows);
  const self = [data.before, data.after].map((weights) => Float64Array.from(weights));
  const totals = self.map((weights) => totalsOf(stacks, weights));
  const significant = new Set(data.bottom_up.rows);
  const wholes = [diff.total?.before ?? 0, diff.total?.after ?? 0];

  const treeOf = remembered(
    (/** @type {boolean} */ isBottomUp) =>
      new Tree(
        stacks,
        self[1].map((after, stack) => after + diff.scale * self[0][stack]),
        isBottomUp,
      ),
  );
  const zoomable = new Zoomable(app, "changed");
  const direction = directionChoice(app);
  const key = legend(data.legend);

  function update() {
    const tree = treeOf(app.state.calls === "up");
    direction.show(tree.isBottomUp ? "up" : "");
    const sidesOf = (/** @type {CallNode} */ node) =>
      node.parent ? (tree.isBottomUp ? self : totals).map((weights) => tree.sumOf(node, weights)) : wholes;
    const name = (/** @type {CallNode} */ node) => app.report.label(node.row) ?? "all";
    /** @param {CallNode} node */
    function lookOf({ origins: [stack] }) {
      if (!tree.isBottomUp) return data.looks[data.top_down[stack]];
      return data.looks[significant.has(data.rows[stack]) ? data.bottom_up.significant : data.bottom_up.noise];
    }
    /** From -1 for gone to 1 for new. @param {CallNode} node */
    function changeOf(node) {
      const [before, after] = sidesOf(node);
      return (after - diff.scale * before) / Math.max(after, diff.scale * before);
    }
    /** @param {number[]} sides */
    function inWords([before, after]) {
      if (before > 0 && after > 0) return signed(after / (diff.scale * before) - 1);
      return before > 0 ? diff.words.gone : diff.words.new;
    }
    /** @param {CallNode} node */
    function describe(node) {
      const sides = sidesOf(node);
      const rows = sides.map((weight, side) => [
        ["Before", "After"][side],
        percent(weight / wholes[side]),
        amount(weight, metric.unit),
      ]);
      return [
        el("strong", "", name(node).slice(0, 600)),
        table([":", ":number", ":number"], rows),
        node.parent && el("p", "faint", `${inWords(sides)}, ${lookOf(node).verdict}`),
      ];
    }
    zoomable.show({
      tree,
      growsUp: false,
      firstDepth: trunkOf(tree),
      name,
      colours: (node) => [[onScale(lookOf(node).fills, changeOf(node)), node.total]],
      ink: (node) => onScale(lookOf(node).inks, changeOf(node)),
      describe,
    });
  }
  const aside = "widths are before and after together";
  return {
    element: card(
      "Where it changed",
      aside,
      el("div", "toolbar", direction.element, zoomable.reset, key, zoomable.stepper.element),
      zoomable.graph.element,
    ),
    update,
  };
}
