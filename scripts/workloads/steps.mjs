// The Node programs of scripts/false-alarms: node steps.mjs JOB ROUNDS [step|call|repeat].
//
// A job is a few steps, done once a round. `step` gives the first of them 25% more work, and Steps.java explains the
// others. With 0 rounds it prints how many fill 5 s. Packages come from the current folder.

import { createRequire } from "node:module";

const require = createRequire(`${process.cwd()}/`);
let sink = 0;

/** @typedef {((round: number) => void)[]} Steps */

/** @param {number} seed @param {number} steps @returns {number} */
function scramble(seed, steps) {
  let value = seed;
  for (let step = 0; step < steps; step++) value = (value * 31 + step) % 1000003;
  return value;
}

/** @param {number} count @returns {object[]} */
function rows(count) {
  return Array.from({ length: count }, (_, id) => ({ id, name: `row ${id % 37}`, tags: ["tea", `size ${id % 5}`] }));
}

/** @type {Record<string, () => Steps>} */
const JOBS = {
  loop() {
    const hot = (/** @type {number} */ round) => void (sink += scramble(round, 400000));
    const log = (/** @type {number} */ round) => void (sink += `${round}`.repeat(500).split("1").length);
    return [hot, log];
  },
  invoices() {
    let text = "";
    let lines = [{ name: "", count: 0 }];
    function price() {
      for (const line of lines) sink += scramble(line.count, 45);
    }
    function write(/** @type {number} */ seed) {
      text = Array.from({ length: 2000 }, (_, line) => `item${(seed + line * 17) % 977}:${(seed + line) % 90}`).join();
    }
    function parse() {
      lines = text.split(",").map((line) => ({ name: line.split(":")[0], count: Number(line.split(":")[1]) }));
    }
    function sort() {
      lines.sort((a, b) => a.count - b.count || (a.name < b.name ? -1 : 1));
    }
    return [price, write, parse, sort];
  },
  jsonata() {
    const jsonata = require("jsonata");
    const source = '$sum(list[id > 3 and "tea" in tags].$length(name))';
    const [query, list] = [jsonata(source), rows(100)];
    const evaluate = () => void (sink += query.evaluate({ list }));
    const parse = () => void (sink += jsonata(Array(20).fill(source).join(" + ")).ast().position);
    return [evaluate, parse];
  },
  lunr() {
    const lunr = require("lunr");
    const list = rows(200);
    const build = () =>
      lunr((/** @type {any} */ builder) => {
        builder.field("name");
        builder.field("tags");
        list.forEach((row) => builder.add(row));
      });
    const built = build();
    const index = () => void (sink += build().fields.length);
    const search = () => void (sink += built.search("tea row~1 siz*").length);
    return [index, search];
  },
  peggy() {
    const peggy = require("peggy");
    const grammar = 'Sum = Term ("+" Term)*\nTerm = Atom ("*" Atom)*\nAtom = $[0-9]+ / "(" @Sum ")"';
    const [parser, text] = [peggy.generate(grammar), `${"(12+3)*45+".repeat(1000)}1`];
    const generate = () => void (sink += peggy.generate(grammar, { output: "source" }).length);
    const parse = () => void (sink += parser.parse(text).length);
    return [generate, parse];
  },
  protobuf() {
    const schema = "message Row { optional int32 id = 1; optional string name = 2; repeated string tags = 3; }";
    const { root } = require("protobufjs").parse(`${schema} message Table { repeated Row list = 1; }`);
    const [table, list] = [root.lookupType("Table"), rows(500)];
    const bytes = table.encode({ list }).finish();
    const decode = () => void (sink += table.decode(bytes).list.length);
    const encode = () => void (sink += table.encode({ list }).finish().length);
    return [decode, encode];
  },
  ramda() {
    const ramda = require("ramda");
    const list = rows(300);
    const copy = ramda.clone(list);
    const compare = () => void (sink += Number(ramda.equals(list, copy)));
    const group = () => void (sink += ramda.keys(ramda.groupBy(ramda.prop("name"), ramda.clone(list))).length);
    return [compare, group];
  },
};

/** @param {number} round */
function audit(round) {
  sink += Int32Array.from({ length: 2000 }, (_, index) => Math.imul(index + round, 2654435761)).sort()[0];
}

const [job, rounds, slowdown] = process.argv.slice(2);
const steps = JOBS[job]();
let round = 0;
for (; rounds === "0" ? performance.now() < 5000 : round < Number(rounds); round++) {
  for (const step of steps) step(round);
  if (slowdown === "step" && round % 4 === 0) steps[0](round);
}
if (slowdown === "call" || slowdown === "repeat") {
  const end = performance.now() * 1.1;
  for (let extra = round; performance.now() < end; extra++) (slowdown === "call" ? audit : steps[0])(extra);
}
console.log(round, sink);
