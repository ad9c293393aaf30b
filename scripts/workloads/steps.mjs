// The Node programs of scripts/false-alarms: node steps.mjs JOB ROUNDS [step|call|repeat].
//
// A job is a few steps, done once a round. `step` gives the first of them 25% more work, and Steps.java explains the
// others. With 0 rounds it prints how many fill 5 s. Packages come from the current folder.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(`${process.cwd()}/`);
let sink = 0;

/** @typedef {((round: number) => void)[]} Steps */

/** @param {string} path @returns {string} */
function packageFile(path) {
  return readFileSync(`node_modules/${path}`, "utf8");
}

/** @param {number} seed @param {number} steps @returns {number} */
function scramble(seed, steps) {
  let value = seed;
  for (let step = 0; step < steps; step++) value = (value * 31 + step) % 1000003;
  return value;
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
  yaml() {
    const yaml = require("js-yaml");
    const value = JSON.parse(packageFile("eslint/package.json"));
    const text = yaml.dump(value);
    const load = () => void (sink += yaml.load(text).name.length);
    const dump = () => void (sink += yaml.dump(value).length);
    return [load, dump];
  },
  markdown() {
    const markdown = require("markdown-it")({ linkify: true });
    const text = packageFile("js-yaml/README.md");
    const tokens = markdown.parse(packageFile("eslint/README.md").repeat(4), {});
    const parse = () => void (sink += markdown.parse(text, {}).length);
    const render = () => void (sink += markdown.renderer.render(tokens, markdown.options, {}).length);
    return [parse, render];
  },
  xml() {
    const { XMLBuilder, XMLParser } = require("fast-xml-parser");
    const text = `<shop>${"<item id='7'><name>Tea &amp; cake</name><size>3</size></item>".repeat(300)}</shop>`;
    const options = { ignoreAttributes: false };
    const value = new XMLParser(options).parse(text);
    const parse = () => void (sink += new XMLParser(options).parse(text).shop.item.length);
    const build = () => void (sink += new XMLBuilder(options).build(value).length);
    return [parse, build];
  },
  decimal() {
    const Decimal = require("decimal.js").clone({ precision: 60 });
    const logarithm = (/** @type {number} */ round) => void (sink += new Decimal(2 + (round % 7)).ln().e);
    const sine = (/** @type {number} */ round) => void (sink += new Decimal(1 + (round % 5)).sin().e);
    return [logarithm, sine];
  },
  katex() {
    const katex = require("katex");
    const formula = String.raw`\sum_{k=1}^n \frac{\sqrt{x_k^2 + 1}}{\left(1 + e^{-k}\right)} + `.repeat(6);
    const html = () => void (sink += katex.renderToString(formula, { output: "html" }).length);
    const mathml = () => void (sink += katex.renderToString(formula, { output: "mathml" }).length);
    return [html, mathml];
  },
  luxon() {
    const { DateTime } = require("luxon");
    const first = DateTime.utc(2020, 1, 1, 12);
    const days = Array.from({ length: 200 }, (_, days) => first.plus({ days }));
    const reread = () => days.forEach((day) => (sink += DateTime.fromISO(day.toISO(), { zone: "utc" }).day));
    const age = () => days.forEach((day) => (sink += day.diff(first, ["months", "days"]).months));
    return [reread, age];
  },
  cheerio() {
    const cheerio = require("cheerio");
    const html = "<div class=item><h2>Tea &amp; cake</h2><p>It is <a href='/a?b=1'>here</a>.<ul><li>one<li>two</ul></div>";
    const page = cheerio.load(html.repeat(200));
    const parse = () => void (sink += cheerio.load(html.repeat(100)).length);
    const select = () => void (sink += page("div.item p > a[href*=b], li:nth-child(2)").length + page.html().length);
    return [parse, select];
  },
  fflate() {
    const fflate = require("fflate");
    const plain = Buffer.from(packageFile("express/lib/response.js").repeat(3));
    const packed = fflate.gzipSync(plain);
    const pack = () => void (sink += fflate.gzipSync(plain).length);
    const unpack = () => void (sink += fflate.gunzipSync(packed).length);
    return [pack, unpack];
  },
  immutable() {
    const { fromJS } = require("immutable");
    const plain = Array.from({ length: 500 }, (_, id) => ({ id, name: `row ${id % 37}`, tags: [id % 7, id % 5] }));
    const rows = fromJS(plain);
    const nameOf = (/** @type {Map<string, unknown>} */ row) => row.get("name");
    const convert = () => void (sink += fromJS(plain).size);
    const group = () => void (sink += rows.sortBy(nameOf).groupBy(nameOf).toJS()["row 1"].length);
    return [convert, group];
  },
  diff() {
    const diff = require("diff");
    const before = packageFile("express/lib/view.js");
    const after = before.replaceAll("path", "place");
    const words = () => void (sink += diff.diffWords(before, after).length);
    const patch = () => void (sink += diff.applyPatch(before, diff.createPatch("view.js", before, after)).length);
    return [words, patch];
  },
  json5() {
    const json5 = require("json5");
    const text = packageFile("eslint/package.json");
    const value = JSON.parse(text);
    const parse = () => void (sink += json5.parse(text).name.length);
    const write = () => void (sink += json5.stringify(value, null, 2).length);
    return [parse, write];
  },
  crypto() {
    const crypto = require("crypto-js");
    const text = packageFile("express/lib/response.js");
    const key = crypto.SHA256("key");
    const encrypt = () => void (sink += crypto.AES.encrypt(text, key, { iv: key }).toString().length);
    const hash = () => void (sink += crypto.SHA256(text).sigBytes);
    return [encrypt, hash];
  },
  semver() {
    const semver = require("semver");
    const versions = Array.from({ length: 300 }, (_, id) => `${id % 7}.${(id * 13) % 20}.${id % 11}-beta.${id % 3}`);
    const sort = () => void (sink += semver.sort([...versions]).length);
    const match = () => void (sink += versions.filter((it) => semver.satisfies(it, "^2.3.0-0 || >=5.1 <6")).length);
    return [sort, match];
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
