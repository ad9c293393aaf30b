// A troubled task and its mended twin for each of doctor's findings on Node.
//
//     node troubles.cjs [KIND [mended]]        with no KIND, it lists them
"use strict";
const fs = require("fs");
const { isMended, repeat } = require("./shared.cjs");

/** @returns {new (x: number) => {x: number, y: number}} */
function declarePoint() {
  return class Point {
    /** @param {number} x */
    constructor(x) {
      this.x = x;
      this.y = x & 7;
    }
  };
}

/** @type {Record<string, () => number>} */
const TASKS = {
  ...require("./language.cjs"),
  ...require("./library.cjs"),
  "many-shapes"() {
    const nodes = Array.from({ length: 999 }, (_, i) =>
      JSON.parse(`{"${isMended ? "tag" : `tag${i % 12}`}": 1, "width": 2, "height": 3}`),
    );
    return repeat(40000, function area() {
      let sum = 0;
      for (let i = 0; i < nodes.length; i++) sum += nodes[i].width * nodes[i].height;
      return sum;
    });
  },
  "dictionary-objects"() {
    /** @type {{secret?: string, hits: number, step: number}[]} */
    const users = Array.from({ length: 999 }, () => ({ secret: "x", hits: 0, step: 1 }));
    for (const user of users) {
      if (isMended) user.secret = undefined;
      else delete user.secret;
    }
    return repeat(40000, function visit() {
      for (let i = 0; i < users.length; i++) users[i].hits += users[i].step;
      return users[0].hits;
    });
  },
  "class-per-call"() {
    const Shared = declarePoint();
    return repeat(500, function plot() {
      const Point = isMended ? Shared : declarePoint();
      let sum = 0;
      for (let x = 0; x < 40000; x++) sum += new Point(x).y;
      return sum;
    });
  },
  "invalid-index"() {
    const heights = Array.from({ length: 40 }, (_, i) => i);
    return repeat(1200000, function climb() {
      let sum = 0;
      for (let i = 0; i < 40; i++) sum += isMended && i === 0 ? 0 : heights[i - 1] | 0;
      return sum;
    });
  },
  "regexp-backtracking"() {
    const list = isMended ? /^\d+(,\d+)*,?$/ : /^(\d+,?)*$/;
    return repeat(100, (turn) => Number(list.test(`${turn + 100}${"1".repeat(18)};`)));
  },
  "code-invalidated"() {
    class Cell {
      value() {
        return 3;
      }
    }
    const cell = new Cell();
    return repeat(150, function pass(turn) {
      if (!isMended) Object.defineProperty(Cell.prototype, `plugin${turn}`, { value: turn });
      return repeat(40, function total() {
        let sum = 0;
        for (let i = 0; i < 9000; i++) sum += cell.value() ^ i;
        return sum;
      });
    });
  },
  "boxed-numbers"() {
    /** @type {any[]} */
    const levels = Array.from({ length: 60000 }, () => 0.5);
    levels[0] = isMended ? NaN : "none";
    return repeat(1500, function decay() {
      for (let i = 1; i < levels.length; i++) levels[i] = levels[i] * 0.5 + 0.1;
      return 1;
    });
  },
  "object-churn"() {
    const stars = Array.from({ length: 150000 }, (_, x) => ({ x, age: 0 }));
    return repeat(100, function age() {
      for (let i = 0; i < stars.length; i++) {
        if (isMended) stars[i].age++;
        else stars[i] = { x: stars[i].x, age: stars[i].age + 1 };
      }
      return stars[0].age;
    });
  },
  "dynamic-code"() {
    const twice = (0, eval)("(n) => n * 2");
    return repeat(60000, (turn) => (isMended ? twice(turn) : (0, eval)(`${turn} * 2`)));
  },
  "errors-in-bulk"() {
    return repeat(200000, function parse(turn) {
      try {
        if (turn % 4 && !isMended) throw new RangeError("not a multiple of four");
        return turn % 4 ? 0 : 1;
      } catch {
        return 0;
      }
    });
  },
  "sync-file-calls"() {
    const { size } = fs.statSync(__filename);
    return repeat(250000, () => (isMended ? size : fs.statSync(__filename).size));
  },
  "object-copying"() {
    /** @type {Record<string, number>} */
    let counts = {};
    return repeat(4000, function count(turn) {
      if (isMended) counts[`key${turn}`] = 1;
      else counts = Object.assign({}, counts, { [`key${turn % 1500}`]: 1 });
      return 1;
    });
  },
  "array-search"() {
    const ids = Array.from({ length: 20000 }, (_, i) => i * 3);
    const set = new Set(ids);
    return repeat(150000, (turn) => Number(isMended ? set.has(turn) : ids.includes(turn)));
  },
  "array-front"() {
    const queue = Array.from({ length: 100000 }, (_, i) => i);
    return repeat(40000, (turn) => (isMended ? queue[turn] : (queue.shift() ?? 0)));
  },
  "locale-format-rebuilt"() {
    const options = { maximumFractionDigits: 1 };
    const { format } = new Intl.NumberFormat("de", options);
    return repeat(30000, (n) => (isMended ? format(n) : n.toLocaleString("de", options)).length);
  },
};

if (process.argv[2]) {
  const before = process.cpuUsage();
  TASKS[process.argv[2]]();
  const { user, system } = process.cpuUsage(before);
  console.log(user + system);
} else {
  console.log(Object.keys(TASKS).join("\n"));
}
