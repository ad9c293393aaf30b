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
  csstree() {
    const css = require("css-tree");
    const text = ".row > a:hover, #list li { color: #123456; margin: 0 calc(1px + 2em) }\n".repeat(200);
    const tree = css.parse(text);
    const parse = () => void (sink += css.parse(text).children.size);
    const print = () => void (sink += css.generate(tree).length);
    return [parse, print];
  },
  datefns() {
    const dates = require("date-fns");
    const days = Array.from({ length: 200 }, (_, day) => new Date(2020, 0, day));
    const print = () => days.forEach((day) => (sink += dates.format(day, "EEE, do MMMM yyyy").length));
    const age = () => days.forEach((day) => (sink += dates.formatDistance(day, days[0]).length));
    return [print, age];
  },
  mathjs() {
    const math = require("mathjs");
    const derive = () => void (sink += math.derivative("x^2 * sin(x)", "x").toString().length);
    const solve = () => void (sink += math.evaluate("sum(inv([4, 1; 2, 3]) * [1; 2]) + sum(1:2000)"));
    return [derive, solve];
  },
  showdown() {
    const converter = new (require("showdown").Converter)({ tables: true });
    const prose = "## Tea\n\nSome *tea*, and [cake](cake.html) for `two`.\n\n- one\n- two\n\n".repeat(20);
    const table = `| a | b |\n| --- | --- |\n${"| tea | **3** |\n".repeat(30)}`;
    const convertProse = () => void (sink += converter.makeHtml(prose).length);
    const convertTable = () => void (sink += converter.makeHtml(table).length);
    return [convertProse, convertTable];
  },
  yaml() {
    const yaml = require("yaml");
    const list = rows(100);
    const text = yaml.stringify(list);
    const parse = () => void (sink += yaml.parse(text).length);
    const print = () => void (sink += yaml.stringify(list).length);
    return [parse, print];
  },
  zod() {
    const { z } = require("zod");
    const schema = z.array(z.object({ id: z.number().int(), name: z.string().min(3), tags: z.array(z.string()) }));
    const [good, bad] = [rows(1000), Array(100).fill({ id: "seven" })];
    const accept = () => void (sink += schema.parse(good).length);
    const refuse = () => void (sink += schema.safeParse(bad).error.issues.length);
    return [accept, refuse];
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
