// What both flame graphs do alike: they zoom by the URL, and bring a match or the selected function into view.

import { el, fill, remembered } from "#web/dom";
import { FlameGraph } from "#web/widgets/flame_graph";
import { button, notice, stepper } from "#web/widgets/parts";

/** @import { App } from "#web/app" */
/** @import { Matches } from "#web/model/search" */
/** @import { CallNode, Tree } from "#web/model/tree" */
/** @import { Scene } from "#web/widgets/flame_graph" */

/** A box with this share of the width can be seen. One with less is zoomed to, until it has the second. */
const [VISIBLE, ROOMY] = [0.004, 0.05];
const MOST_STACKS = 200;

/** @param {CallNode} node @param {CallNode} zoomed */
function isVisible(node, zoomed) {
  const [inner, outer] = node.depth >= zoomed.depth ? [node, zoomed] : [zoomed, node];
  let above = inner;
  while (above.parent && above.depth > outer.depth) above = above.parent;
  return above === outer && node.total >= zoomed.total * VISIBLE;
}

export class Zoomable {
  /** The boxes that Previous and Next go through. @type {CallNode[]} */
  #found = [];
  #noun = "";
  /** @type {{tree: Tree, zoomed: CallNode, matches: Matches | undefined, selected: number} | undefined} */
  #shown;
  #find = remembered((/** @type {Tree} */ tree, /** @type {string} */ address) => tree.find(address));
  stepper = stepper((index) => this.#go(index, true));
  caveat = el("div");

  /** @param {App} app @param {"zoom" | "changed"} key Where the state has this graph's zoom. */
  constructor(app, key) {
    this.app = app;
    this.key = key;
    this.reset = button("Reset zoom", () => app.set({ [key]: "" }));
    this.graph = new FlameGraph((node, tree, action) => {
      if (action === "source") app.showSource(node.row);
      else app.select(node.row, true, action === "zoom" ? { [key]: tree.addressOf(node) } : {});
    });
  }

  /** @param {Omit<Scene, "zoomed" | "selectedRow" | "matches">} scene */
  show(scene) {
    const [{ tree }, { matches, selected, state }, old] = [scene, this.app, this.#shown];
    const asked = this.#find(tree, state[this.key]);
    const zoomed = asked ?? tree.root;
    this.#shown = { tree, zoomed, matches, selected };
    const isEmpty = !asked && tree.root.total > 0;
    fill(
      this.caveat,
      isEmpty && notice("The box that was zoomed to has no samples in this selection, so all are shown."),
    );
    this.reset.hidden = asked === tree.root;
    this.graph.show({ ...scene, zoomed, selectedRow: selected, matches: matches?.rows });

    const hasSelected = selected >= 0 && selected !== old?.selected && matches === old?.matches;
    const hasSearched = matches !== undefined && matches !== old?.matches;
    if (tree === old?.tree && selected === old.selected && matches === old.matches) return;
    const isWanted =
      matches && !hasSelected
        ? (/** @type {number} */ row) => matches.rows[row]
        : (/** @type {number} */ row) => row === selected;
    const { nodes, areAll } =
      matches || selected >= 0 ? tree.heaviest(isWanted, MOST_STACKS) : { nodes: [], areAll: true };
    this.#found = nodes;
    this.#noun = areAll ? "found" : "heaviest";
    this.#start(zoomed, (hasSelected || hasSearched) && !this.app.isRestored);
  }

  /** @param {CallNode} zoomed @param {boolean} isAsked Whether the user has just searched or selected. */
  #start(zoomed, isAsked) {
    const { cursor } = this.graph;
    const isAtOne =
      cursor?.parent && (this.#found.includes(cursor) || (!this.app.matches && cursor.row === this.app.selected));
    const visible = this.#found.findIndex((node) => isVisible(node, zoomed) && node.depth >= zoomed.depth);
    this.stepper.show(cursor ? this.#found.indexOf(cursor) : -1, this.#found.length, this.#noun);
    if (isAtOne) return isAsked ? this.graph.moveTo(cursor, true) : undefined;
    if (!this.#found.length || (!isAsked && (visible < 0 || zoomed.parent))) return;
    this.#go(Math.max(visible, 0), isAsked);
  }

  /** @param {number} index @param {boolean} isAsked */
  #go(index, isAsked) {
    if (!this.#shown) return;
    const [node, { tree, zoomed }] = [this.#found[index], this.#shown];
    if (!isVisible(node, zoomed)) {
      let around = node;
      while (around.parent && node.total >= around.parent.total * ROOMY) around = around.parent;
      this.app.set({ [this.key]: tree.addressOf(isVisible(node, tree.root) ? tree.root : around) }, false);
    }
    this.graph.moveTo(node, isAsked);
    this.stepper.show(index, this.#found.length, this.#noun);
  }
}
