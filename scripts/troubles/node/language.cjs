// Tasks for the troubles with the language's own arrays, objects and strings.
"use strict";
const { isMended, repeat } = require("./shared.cjs");

/** @type {Record<string, () => number>} */
module.exports = {
  "array-regrown"() {
    /** @type {number[]} */
    let all = [];
    return repeat(16000, function gather(turn) {
      if (isMended) all.push(turn, 1);
      else all = all.concat([turn, 1]);
      return all.length;
    });
  },
  "array-copied"() {
    const seen = new Set(Array.from({ length: 4000 }, (_, i) => `id${i}`));
    return repeat(100000, function oldest() {
      return String(isMended ? seen.values().next().value : [...seen][0]).length;
    });
  },
  "array-spliced"() {
    const jobs = Array.from({ length: 30000 }, (_, id) => ({ id }));
    return repeat(10000, function take(turn) {
      const at = turn % 100;
      if (!isMended) return jobs.splice(at, 1)[0].id;
      const { id } = jobs[at];
      jobs[at] = jobs[jobs.length - 1];
      jobs.length--;
      return id;
    });
  },
  "array-flattened"() {
    const rows = Array.from({ length: 2000 }, (_, i) => [i, i + 1, i + 2, i + 3]);
    return repeat(1000, function cells() {
      if (!isMended) return rows.flat().length;
      const all = [];
      for (const row of rows) for (const cell of row) all.push(cell);
      return all.length;
    });
  },
  "keys-listed"() {
    /** @type {Record<string, number>} */
    const stock = {};
    let size = 0;
    return repeat(4500, function add(turn) {
      stock[`item${turn}`] = turn;
      return isMended ? ++size : Object.keys(stock).length;
    });
  },
  "object-as-map"() {
    /** @type {Record<string, number>} */
    const object = {};
    const map = new Map();
    const keys = Array.from({ length: 4096 }, (_, i) => `request${i}`);
    return repeat(9000000, function track(turn) {
      const [begun, ended] = [keys[turn & 4095], keys[(turn - 50) & 4095]];
      if (isMended) return Number(map.set(begun, turn).delete(ended));
      object[begun] = turn;
      return Number(delete object[ended]);
    });
  },
  "prototype-set"() {
    class Row {
      id = 0;
    }
    return repeat(9000000, function wrap(id) {
      const row = isMended ? new Row() : Object.setPrototypeOf({ id }, Row.prototype);
      row.id = id;
      return row.id;
    });
  },
  "properties-defined"() {
    class Item {
      #id;
      constructor(/** @type {number} */ id) {
        this.#id = id;
      }
      get id() {
        return this.#id;
      }
    }
    return repeat(2500000, function make(id) {
      if (isMended) return new Item(id).id;
      return Object.defineProperty({ id: 0 }, "id", { value: id, writable: false }).id;
    });
  },
  "proxy-access"() {
    const plain = { rate: 3, base: 1 };
    const watched = new Proxy(plain, { get: Reflect.get });
    const settings = isMended ? { ...watched } : watched;
    return repeat(20000, function price() {
      let sum = 0;
      for (let i = 0; i < 1000; i++) sum += settings.rate * i + settings.base;
      return sum;
    });
  },
  "scope-lookup"() {
    const loop = "let sum = 0; for (let i = 0; i < 1000; i++) sum += price * count; return sum;";
    const body = isMended ? `const { price, count } = data; ${loop}` : `with (data) { ${loop} }`;
    const render = new Function("data", body);
    return repeat(5000, (count) => render({ price: 2, count }));
  },
  "string-flattened"() {
    let [text, last] = ["", 0];
    return repeat(22000, function append(turn) {
      const word = `word${turn} `;
      text += word;
      last = isMended ? word.charCodeAt(word.length - 1) : text.charCodeAt(text.length - 1);
      return last;
    });
  },
  "regexp-rebuilt"() {
    const words = Array.from({ length: 20 }, (_, i) => `(^|\\s)word${i}($|\\s)`);
    const patterns = words.map((word) => new RegExp(word));
    return repeat(5000000, function mentions(turn) {
      const pattern = isMended ? patterns[turn % 20] : new RegExp(words[turn % 20]);
      return Number(pattern.test("word7"));
    });
  },
  "json-cloned"() {
    const cart = { user: "ann", lines: Array.from({ length: 50 }, (_, id) => ({ id, count: 1 })) };
    return repeat(50000, function copy() {
      if (!isMended) return JSON.parse(JSON.stringify(cart)).lines.length;
      return { ...cart, lines: cart.lines.map((line) => ({ ...line })) }.lines.length;
    });
  },
  "dates-parsed"() {
    const days = Array.from({ length: 5000 }, (_, i) => new Date(((i * 7919) % 5000) * 9e7));
    const texts = days.map((day) => day.toISOString());
    return repeat(40, function newest() {
      if (isMended) return texts.map(Date.parse).sort((a, b) => a - b).length;
      return [...texts].sort((a, b) => new Date(a).getTime() - new Date(b).getTime()).length;
    });
  },
  "locale-compare"() {
    const names = Array.from({ length: 3000 }, (_, i) => `file${(i * 7919) % 3000}`);
    const { compare } = new Intl.Collator("en", { numeric: true });
    const byName = (/** @type {string} */ a, /** @type {string} */ b) =>
      isMended ? compare(a, b) : a.localeCompare(b, "en", { numeric: true });
    return repeat(8, () => [...names].sort(byName).length);
  },
  "buffers-allocated"() {
    const shared = new Float64Array(32);
    return repeat(2000000, function norm(turn) {
      const scratch = isMended ? shared : new Float64Array(32);
      scratch[turn & 31] = turn;
      return scratch[turn & 31];
    });
  },
};
