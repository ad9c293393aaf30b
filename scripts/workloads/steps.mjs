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
  ajv() {
    const Ajv = require("ajv");
    const item = { type: "object", required: ["id"], properties: { id: { type: "integer" }, name: { type: "string", pattern: "^row" } } };
    const schema = { type: "array", uniqueItems: true, items: item };
    const validate = new Ajv().compile(schema);
    const list = rows(150);
    const compile = () => void (sink += new Ajv({ meta: false, validateSchema: false }).compile(schema).length);
    const check = () => void (sink += Number(validate(list)));
    return [compile, check];
  },
  moment() {
    const moment = require("moment");
    const pattern = "ddd, D MMM YYYY HH:mm";
    const days = Array.from({ length: 200 }, (_, day) => moment.utc("2020-01-01").add(day, "days"));
    const reread = () => days.forEach((day) => (sink += moment.utc(day.format(pattern), pattern).date()));
    const age = () => days.forEach((day) => (sink += day.clone().endOf("month").from(days[0]).length));
    return [reread, age];
  },
  nunjucks() {
    const nunjucks = require("nunjucks");
    const source = "{% for row in rows %}<li>{{ row.name | title }} {{ row.id if row.id > 0 else 'none' }}{% endfor %}";
    const [template, list] = [nunjucks.compile(source), rows(1000)];
    const render = () => void (sink += template.render({ rows: list }).length);
    const compile = () => void (sink += nunjucks.compile(source.repeat(10)).render({ rows: [] }).length);
    return [render, compile];
  },
  fuse() {
    const Fuse = require("fuse.js");
    const list = rows(2000);
    const finder = new Fuse(list, { keys: ["name"] });
    const search = (/** @type {number} */ round) => void (sink += finder.search(`rwo ${round % 37}`).length);
    const index = () => void (sink += Fuse.createIndex(["name", "id", "tags"], list).size());
    return [search, index];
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
