// The call tree, top down or bottom up. A search keeps the stacks that match.

import { clamp, el, fill, remembered } from "#web/dom";
import { Tree } from "#web/model/tree";
import { nameCell, weightColumn } from "#web/views/columns";
import { caveatOf, directionChoice } from "#web/views/flame";
import { Grid } from "#web/widgets/grid";
import { button, swatch } from "#web/widgets/parts";

/** @import { App, Part } from "#web/app" */
/** @import { Matches } from "#web/model/search" */
/** @import { Slice } from "#web/model/slice" */
/** @import { CallNode } from "#web/model/tree" */

const INDENT = 12;
/** Indentation starts this many levels above the shallowest row in sight, so that deep names stay on the screen. */
const LEVELS_ABOVE = 4;
const MOST_LEVELS = 32;
const FIRST_LEVELS = 16;
/** One key press opens no more than this: each level of a bottom-up tree can cost as much as all stacks. */
const MOST_UNFOLDED = 500;

class Outline {
  /** @type {Set<CallNode>} */
  open = new Set();

  /** @param {Tree} tree */
  constructor(tree) {
    this.tree = tree;
  }

  /** Opens a node, its heaviest child, and so on while `goesOn`. @param {CallNode} from @param {(node: CallNode) => boolean} goesOn */
  unfold(from, goesOn) {
    for (
      let node = from;
      node && node.depth < from.depth + MOST_UNFOLDED && goesOn(node);
      node = this.tree.childrenOf(node)[0]
    ) {
      this.open.add(node);
    }
  }

  rows() {
    const rows = [];
    const pending = this.tree.childrenOf(this.tree.root).toReversed();
    for (let node; (node = pending.pop());) {
      rows.push(node);
      if (this.open.has(node)) for (const child of this.tree.childrenOf(node).toReversed()) pending.push(child);
    }
    return rows;
  }
}

/** @param {App} app @returns {Part} */
export function treeView(app) {
  const { stacks, answers } = app.report;
  let outline = new Outline(new Tree(stacks, new Float64Array(stacks.count), false));
  const hasChildren = (/** @type {CallNode} */ node) => outline.tree.childrenOf(node).length > 0;

  /** @param {CallNode} node @param {CallNode[]} inSight */
  function nodeCell(node, inSight) {
    const base = Math.max(1, Math.min(...inSight.map(({ depth }) => depth)) - LEVELS_ABOVE);
    const onclick = () => void (outline.open.delete(node) || outline.open.add(node), grid.show(outline.rows()));
    const fold = el("span", { class: hasChildren(node) ? "fold" : "fold leaf", onclick });
    fold.style.marginLeft = `clamp(0px, ${clamp(node.depth - base, 0, MOST_LEVELS) * INDENT}px, 100% - 200px)`;
    const { colour, label } = answers.palette.activities[app.slice?.activityOf(node.members[0]) ?? 0];
    return [fold, Object.assign(swatch(colour), { title: label }), ...nameCell(app, node.row)];
  }

  /** @param {string} key @param {CallNode} node */
  function press(key, node) {
    const isOpen = outline.open.has(node) && hasChildren(node);
    if (key === "*") outline.unfold(node, () => true);
    else if (key === "ArrowRight" && isOpen) grid.pick(grid.cursor + 1, false);
    else if (key === "ArrowRight") outline.open.add(node);
    else if (key === "ArrowLeft" && isOpen) outline.open.delete(node);
    else if (key === "ArrowLeft" && node.parent?.parent) grid.pick(grid.items.indexOf(node.parent), false);
    else return false;
    grid.show(outline.rows());
    return true;
  }

  // In a bottom-up tree, only a root is where the samples ended.
  const selfOf = (/** @type {CallNode} */ node) =>
    outline.tree.isBottomUp && node.depth > 1 ? 0 : outline.tree.sumOf(node, outline.tree.self);
  /** @type {Grid<CallNode>} */
  const grid = new Grid({
    label: "Call tree",
    role: "treegrid",
    columns: [
      weightColumn(app, "Total", (/** @type {CallNode} */ node) => node.total),
      weightColumn(app, "Self", selfOf),
      { title: "Function", cell: nodeCell },
    ],
    attributes: (node) => ({
      "aria-level": `${node.depth}`,
      "aria-expanded": hasChildren(node) ? `${outline.open.has(node)}` : "",
    }),
    pick: (node, isStep) => app.select(node.row, isStep, { node: outline.tree.addressOf(node) }),
    press,
  });

  const grow = remembered(
    (/** @type {Slice} */ slice, /** @type {boolean} */ isBottomUp, /** @type {Matches | undefined} */ matches) => {
      outline = new Outline(
        new Tree(stacks, matches ? stacks.through(slice.self, matches.rows) : slice.self, isBottomUp),
      );
      const { root } = outline.tree;
      if (matches) outline.unfold(root, (node) => !matches.rows[node.row]);
      else if (!isBottomUp) outline.unfold(root, (node) => node.depth < FIRST_LEVELS && node.total >= root.total / 10);
      grid.show(outline.rows());
      grid.element.scrollTop = 0;
      grid.moveTo(matches ? grid.items.findIndex((node) => matches.rows[node.row]) : -1);
    },
  );

  /** Opens the way to the selected function: to the node that was picked, or else to its heaviest. */
  const follow = remembered(
    (/** @type {number} */ row, /** @type {string} */ address, /** @type {unknown[]} */ ..._changes) => {
      const { tree, open } = outline;
      const asked = tree.find(address);
      const node = row < 0 ? undefined : asked?.row === row ? asked : tree.heaviest((its) => its === row, 50).nodes[0];
      if (!node) return void (app.matches || grid.moveTo(-1));
      for (let caller = node.parent; caller; caller = caller.parent) open.add(caller);
      grid.show(outline.rows());
      grid.moveTo(grid.items.indexOf(node));
    },
  );

  const direction = directionChoice(app);
  const change = (/** @type {() => void} */ action) => () => void (action(), grid.show(outline.rows()));
  const unfold = button(
    "Unfold heaviest path",
    change(() => outline.unfold(grid.items[grid.cursor] ?? outline.tree.root, () => true)),
  );
  const foldAll = button(
    "Fold all",
    change(() => void (outline.open.clear(), (grid.cursor = -1))),
  );
  const [hint, caveat] = [el("span", "faint hint"), el("div")];

  function update() {
    if (!app.slice) return;
    const isBottomUp = app.state.calls === "up";
    direction.show(isBottomUp ? "up" : "");
    hint.textContent =
      (isBottomUp ? "Under each function are its callers." : "Under each function is what it calls.") +
      (app.matches ? " Only stacks that match are counted." : "");
    fill(caveat, caveatOf(app, app.slice));
    grow(app.slice, isBottomUp, app.matches);
    follow(app.selected, app.state.node, app.slice, isBottomUp);
  }
  return {
    element: el("div", "view", el("div", "toolbar", direction.element, unfold, foldAll, hint), caveat, grid.element),
    update,
  };
}
