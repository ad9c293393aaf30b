// What the report's tests share: one browser, and ways to read the page.

import assert from "node:assert/strict";
import { after } from "node:test";
import { file, jitlens, launch, visit } from "./support.mjs";

export const browser = await launch();
after(() => browser.close());

let reports = 0;

/** Writes the page of a command line, and returns a function that visits it at a fragment. */
export function pageOf(...words) {
  const path = file(`report-${reports++}.html`);
  jitlens(...words, "-o", path);
  return (fragment, drive, options) =>
    visit(browser, `${path}#${fragment}`, (page) => page.waitForSelector("main").then(() => drive(page)), options);
}

export const report = (...words) => pageOf("report", ...words);
export const json = (...words) => JSON.parse(jitlens("--json", ...words));

/** The text of each element that is in sight, with its runs of white space as one space. */
export async function texts(page, selector) {
  const all = await page.locator(`${selector}:visible`).allInnerTexts();
  return all.map((text) => text.replace(/\s+/g, " ").trim());
}

export const rows = (page) => texts(page, ".rows .row");
export const tableOf = (page, title) => texts(page, `section[aria-label^="${title}"] tbody tr`);
export const textOf = async (page, selector) => (await texts(page, selector)).join(" ");
/** The fields of the URL's fragment. It asks the page, since `page.url()` hears of a change only some time later. */
export const stateOf = (page) => page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const goTo = (page, name) => page.getByRole("tab", { name }).click();

export function assertHas(text, part) {
  assert.ok(text.includes(part), `\`${part}\` is not in:\n${text}`);
}

/** Whether the middle of an element can be seen, and nothing covers it. */
export const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + Math.min(width / 2, 100), y + height / 2));
  });

/** Presses keys that are given with spaces between them. */
export async function type(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

/** The middle of the flame graph's box at a share of its width and a depth, where `all` is 0. */
export async function boxAt(page, share, depth) {
  const graph = page.locator(".scroller:visible");
  await graph.scrollIntoViewIfNeeded();
  // Longer than a zoom's glide.
  await page.waitForTimeout(250);
  const { x, y } = await graph.boundingBox();
  return [x + (await graph.evaluate((element) => element.clientWidth)) * share, y + depth * 20 + 10];
}

/** What the tooltip says of a box, or nothing if there is none. */
export async function tipAt(page, share, depth) {
  await page.mouse.move(...(await boxAt(page, share, depth)));
  return textOf(page, ".tooltip");
}

/** The red, green and blue of the flame graph near the top of a box, clear of its label. */
export async function colourAt(page, share, depth) {
  const read = (canvas, [x, y]) => {
    const { left, top } = canvas.getBoundingClientRect();
    const copy = new OffscreenCanvas(1, 1).getContext("2d");
    copy.drawImage(canvas, -Math.round(x - left), -Math.round(y - top - 7));
    return [...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  };
  return page.locator(".flame:visible canvas").evaluate(read, await boxAt(page, share, depth));
}
