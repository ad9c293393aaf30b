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
  acorn() {
    const [acorn, astring] = [require("acorn"), require("astring")];
    const text = "{ let sum = 0; for (const one of all) sum += Math.abs(one.size ?? 3); }\n".repeat(200);
    const tree = acorn.parse(text, { ecmaVersion: 2022 });
    const parse = () => void (sink += acorn.parse(text, { ecmaVersion: 2022 }).body.length);
    const print = () => void (sink += astring.generate(tree).length);
    return [parse, print];
  },
  ejs() {
    const ejs = require("ejs");
    const source = "<% for (const row of list) { %><li><%= row.name %>: <%= row.tags.join() %></li><% } %>";
    const [page, list] = [ejs.compile(source), rows(500)];
    const render = () => void (sink += page({ list }).length);
    const compile = () => void (sink += ejs.compile(source.repeat(20)).length);
    return [render, compile];
  },
  graphql() {
    const graphql = require("graphql");
    const schema = graphql.buildSchema("type Row { id: Int, name: String, tags: [String] } type Query { rows: [Row] }");
    const [document, rootValue] = [graphql.parse("{ rows { id name tags } }"), { rows: rows(100) }];
    const execute = () => void (sink += graphql.executeSync({ schema, document, rootValue }).data.rows.length);
    const validate = () => void (sink += graphql.validate(schema, document).length);
    return [execute, validate];
  },
  highlight() {
    const highlighter = require("highlight.js/lib/common");
    const java = 'int sum(int[] all) { return all.length + "tea".length(); } // cake\n'.repeat(50);
    const page = '<li class="row">tea &amp; <b>cake</b></li>\n'.repeat(50);
    const colourJava = () => void (sink += highlighter.highlight(java, { language: "java" }).value.length);
    const colourPage = () => void (sink += highlighter.highlight(page, { language: "xml" }).value.length);
    return [colourJava, colourPage];
  },
  qrcode() {
    const qrcode = require("qrcode");
    const encode = () => void (sink += qrcode.create("tea and cake for two, 2024".repeat(8)).modules.size);
    const draw = () => qrcode.toString("12345", { type: "svg" }, () => sink++);
    return [encode, draw];
  },
  validator() {
    const validator = require("validator");
    const names = Array.from({ length: 200 }, (_, id) => `ann${id}`);
    const mail = () => names.forEach((name) => (sink += Number(validator.isEmail(`${name}@example.org`))));
    const link = () => names.forEach((name) => (sink += Number(validator.isURL(`https://example.org/${name}`))));
    return [mail, link];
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
