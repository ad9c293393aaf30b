// A call tree, from the roots or from the leaves. A node gets its children only when they are asked for, because a
// whole bottom-up tree has as many nodes as all stacks have frames.

import { sum } from "#web/model/samples";
import { totalsOf } from "#web/model/stacks";

/** @import { Links } from "#web/model/stacks" */

export class CallNode {
  /** @param {CallNode | null} parent @param {number} row @param {boolean} isBottomUp */
  constructor(parent, row, isBottomUp) {
    this.parent = parent;
    /** -1 for the root, which stands for everything. */
    this.row = row;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.total = 0;
    /** The weight that lies to its left in a flame graph. */
    this.start = 0;
    /** The stacks that end at this node's frame. @type {number[]} */
    this.members = [];
    /** For each member, the stack that gives it its weight: itself, or the leaf that the walk began at. */
    this.origins = isBottomUp ? [] : this.members;
    /** @type {CallNode[] | undefined} */
    this.children = undefined;
  }
}

export class Tree {
  /** @param {Links} stacks @param {Float64Array} self @param {boolean} isBottomUp */
  constructor(stacks, self, isBottomUp) {
    this.stacks = stacks;
    this.self = self;
    this.isBottomUp = isBottomUp;
    /** By origin. */
    this.weights = isBottomUp ? self : totalsOf(stacks, self);
    this.root = new CallNode(null, -1, isBottomUp);
    this.root.total = sum(self);
  }

  /** Heaviest first. @param {CallNode} node */
  childrenOf(node) {
    if (node.children) return node.children;
    const { count, parent, end, row } = this.stacks;
    /** @type {Map<number, CallNode>} */
    const byRow = new Map();
    const add = (/** @type {number} */ stack, /** @type {number} */ origin) => {
      if (stack < 0 || !this.weights[origin]) return;
      let child = byRow.get(row[stack]);
      if (!child) byRow.set(row[stack], (child = new CallNode(node, row[stack], this.isBottomUp)));
      child.total += this.weights[origin];
      child.members.push(stack);
      if (this.isBottomUp) child.origins.push(origin);
    };
    if (!node.parent) {
      for (let stack = 0; stack < count; stack = this.isBottomUp ? stack + 1 : end[stack]) add(stack, stack);
    }
    node.members.forEach((member, index) => {
      if (this.isBottomUp) add(parent[member], node.origins[index]);
      else for (let stack = member + 1; stack < end[member]; stack = end[stack]) add(stack, stack);
    });
    node.children = [...byRow.values()].sort((a, b) => b.total - a.total || a.row - b.row);
    let start = node.start;
    for (const child of node.children) {
      child.start = start;
      start += child.total;
    }
    return node.children;
  }

  /** The sum over a node of a value that is given by origin. @param {CallNode} node @param {Float64Array} values */
  sumOf(node, values) {
    return node.origins.reduce((total, origin) => total + values[origin], 0);
  }

  /** Names a node by a stack and a depth, which is short and outlasts a change of filter. @param {CallNode} node */
  addressOf(node) {
    return node.parent ? `${node.origins[0]}.${node.depth}` : "";
  }

  /** The node at an address, unless it has no weight. @param {string} address */
  find(address) {
    const [origin, depth] = address.split(".").map(Number);
    if (!(depth > 0 && Number.isInteger(origin) && origin < this.stacks.count)) return this.root;
    const rows = [];
    for (let stack = origin; stack >= 0; stack = this.stacks.parent[stack]) rows.push(this.stacks.row[stack]);
    let node = this.root;
    for (const row of (this.isBottomUp ? rows : rows.reverse()).slice(0, depth)) {
      const child = this.childrenOf(node).find((its) => its.row === row);
      if (!child) return undefined;
      node = child;
    }
    return node;
  }

  /**
   * The nodes of the wanted functions that have no such node above them, heaviest first.
   * @param {(row: number) => unknown} isWanted @param {number} most How many stacks to look at.
   */
  heaviest(isWanted, most) {
    const { count, parent, end, row } = this.stacks;
    /** @type {[origin: number, depth: number][]} */
    const found = [];
    if (this.isBottomUp) {
      /** For each stack, how deep a walk from it meets a wanted function, or 0. */
      const depths = new Int32Array(count);
      for (let stack = 0; stack < count; stack++) {
        if (isWanted(row[stack])) depths[stack] = 1;
        else if (depths[parent[stack]]) depths[stack] = depths[parent[stack]] + 1;
        if (depths[stack] && this.weights[stack]) found.push([stack, depths[stack]]);
      }
    } else {
      for (let stack = 0; stack < count; stack = isWanted(row[stack]) ? end[stack] : stack + 1) {
        if (isWanted(row[stack]) && this.weights[stack]) found.push([stack, Infinity]);
      }
    }
    found.sort(([a], [b]) => this.weights[b] - this.weights[a]);
    const nodes = new Set(found.slice(0, most).flatMap((address) => this.find(address.join(".")) ?? []));
    return { nodes: [...nodes].sort((a, b) => b.total - a.total), areAll: found.length <= most };
  }
}
