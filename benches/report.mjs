// Measures the HTML report of an input: its size, the time to its first picture, and the frames of a zoom.
//
//     cargo build --release && JITLENS=target/release/jitlens node benches/report.mjs perf.txt

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { file, jitlens, launch, visit } from "../tests/browser/support.mjs";

const RUNS = 5;
const VIEWPORT = { viewport: { width: 1440, height: 900 } };

const inputs = process.argv.slice(2).map((path) => resolve(path));
if (!inputs.length) {
  console.error("usage: node benches/report.mjs FILE…");
  process.exit(2);
}

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
const print = (what, times) =>
  console.log(
    `${what.padEnd(36)} median ${quantile(times, 0.5).toFixed(0)} ms, worst ${quantile(times, 1).toFixed(0)} ms`,
  );

/** In the page: the time since navigation at which the frame after the first view was begun. */
function watchFirstPicture() {
  window.firstPicture = new Promise((done) => {
    const look = () =>
      requestAnimationFrame(document.querySelector("main .view") ? () => done(performance.now()) : look);
    look();
  });
}

/** In the page: does one thing, and gives the length of each frame in the next third of a second. */
async function framesOf({ key, x, y }) {
  const nextFrame = () => new Promise((done) => requestAnimationFrame(() => done(performance.now())));
  const times = [await nextFrame()];
  if (key) dispatchEvent(new KeyboardEvent("keydown", { key }));
  else document.querySelector(".scroller").dispatchEvent(new MouseEvent("click", { clientX: x, clientY: y }));
  while (times.at(-1) - times[0] < 330) times.push(await nextFrame());
  return times.slice(1).map((time, index) => time - times[index]);
}

async function measureActions(page) {
  const box = await page.locator(".scroller").boundingBox();
  const frames = [];
  for (let step = 0; step < 12; step++) {
    frames.push(...(await page.evaluate(framesOf, { x: box.x + 20 + (step % 4) * 250, y: box.y + 50 + step * 20 })));
    frames.push(...(await page.evaluate(framesOf, { key: "Escape" })));
  }
  print("a frame while zooming", frames);
  print("a frame while inverting", await page.evaluate(framesOf, { key: "i" }));
}

const report = file("report.html");
jitlens("report", ...inputs, "-o", report);
console.log(`${"size".padEnd(36)} ${(statSync(report).size / 1e6).toFixed(2)} MB`);

const browser = await launch();
for (const view of ["overview", "flame"]) {
  const times = [];
  for (let run = 0; run < RUNS; run++) {
    const measure = async (page) => times.push(await page.evaluate(() => window.firstPicture));
    await visit(browser, `${report}#view=${view}`, measure, { ...VIEWPORT, firstScript: watchFirstPicture });
  }
  print(`first picture of the ${view} view`, times);
}
await visit(browser, `${report}#view=flame`, measureActions, VIEWPORT);
await browser.close();
