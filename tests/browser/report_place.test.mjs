// The page keeps the user's place, and keeps names legible: through a reload, in a small window, and with keys alone.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import {
  assertHas,
  boxAt,
  goTo,
  isInSight,
  json,
  pageOf,
  report,
  rows,
  tableOf,
  textOf,
  texts,
  tipAt,
  type,
} from "./report.mjs";
import { file, fixture, root } from "./support.mjs";

const shop = report(join(root, "examples/jvm/recording"));
const twice = report(file("twice.folded", "main;print;add 30\nmain;walk;add 50\nmain;rare;inner;leaf 1\n"));
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.innerText);

test("the call tree opens on the selected function, also after a reload and Back", () =>
  twice("view=functions", async (page) => {
    const chosen = () => textOf(page, ".rows .row[aria-selected=true]");
    await page.locator(".rows .row", { hasText: "leaf" }).click();
    await goTo(page, "Call tree");
    assert.equal(await chosen(), "1 1.2% 1 1.2% leaf");
    await page.locator(".rows .row:visible", { hasText: "print" }).click();
    await type(page, "ArrowRight ArrowDown");
    // It is the lighter of the two nodes of `add`.
    assert.equal(await chosen(), "30 37.0% 30 37.0% add");
    await page.reload();
    await page.waitForSelector(".rows");
    assert.equal(await chosen(), "30 37.0% 30 37.0% add");
    await page.evaluate(() => history.back());
    await page.locator("aside h2", { hasText: "leaf" }).waitFor();
    assert.equal(await chosen(), "1 1.2% 1 1.2% leaf");
  }));

for (const width of [800, 390]) {
  test(`names come first in a window ${width} pixels wide`, () =>
    shop(
      "fn=0",
      async (page) => {
        for (const view of ["Overview", "Call tree", "Functions", "Source"]) {
          await goTo(page, view);
          const cell = page.locator(view === "Overview" ? "main td.name:visible" : ".rows .names:visible").first();
          const { x, width: room } = await cell.boundingBox();
          assert.ok(x < 60 && room >= 130, `${view}: at ${x}, ${room} wide`);
          assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, view);
        }
      },
      { viewport: { width, height: 800 } },
    ));
}

test("the JIT's columns stay when a row is selected", () =>
  shop("view=functions", async (page) => {
    const before = await texts(page, "[role=columnheader]");
    await page.locator(".rows .row").first().click();
    assert.deepEqual(await texts(page, "[role=columnheader]"), before);
    assert.ok(await isInSight(page.getByRole("columnheader", { name: "Failed" })));
  }));

for (const width of [1280, 800]) {
  test(`a finding that is clicked stays on a screen ${width} pixels wide`, () =>
    shop(
      "",
      async (page) => {
        for (const finding of [1, 0]) {
          const link = page.locator("main .finding .name").nth(finding);
          await link.click();
          assert.ok((await page.locator("aside").isVisible()) && (await isInSight(link)));
          await type(page, "Escape");
          assert.ok(await isInSight(link));
        }
      },
      { viewport: { width, height: 620 } },
    ));
}

test("the focus follows the action", () =>
  shop("", async (page) => {
    await page.getByRole("button", { name: "All functions" }).press("Enter");
    assert.equal(await focused(page), "Functions");
    await type(page, "ArrowDown");
    await page.getByRole("button", { name: "Close" }).press("Enter");
    assert.equal(await focused(page), "Functions");
    await type(page, "ArrowDown s");
    assert.equal(await focused(page), "Lines");
    await type(page, "2 ArrowDown Enter");
    await page.getByRole("button", { name: "Reset zoom" }).press("Enter");
    assertHas(await focused(page), "Flame graph");
  }));

test("file and line tell two functions of one name apart", () => {
  const stacks = ["/app/a/index.js:1:1 5", "/app/b/index.js:1:1 3", "/app/b/index.js:9:1 2"];
  const input = file("namesakes.folded", stacks.map((end) => `JS:~main /m.js:1:1;JS:*run ${end}\n`).join(""));
  const places = ["a/index.js:1", "b/index.js:1", "index.js:9"];
  return report(input)("view=flame", async (page) => {
    assertHas(await tipAt(page, 0.6, 2), "run b/index.js:1");
    await page.mouse.click(...(await boxAt(page, 0.5, 1)));
    assert.deepEqual(await texts(page, '[aria-label="Callees"] .place'), places);
    await goTo(page, "Functions");
    assert.deepEqual((await texts(page, ".rows .place")).slice(0, 3), places);
  });
});

test("control characters are escaped as in the terminal", () => {
  const input = file("signs.folded", "main;red\u009b\u202eevil 1\n");
  const shown = "red\\u{9b}\\u{202e}evil";
  return report(input)("view=flame", async (page) => {
    assertHas(await tipAt(page, 0.5, 2), shown);
    for (const view of ["Overview", "Call tree", "Functions"]) {
      await goTo(page, view);
      assertHas(await textOf(page, "main"), shown);
    }
    await page.fill("[type=search]", "\\u{9b}");
    assertHas(await textOf(page, ".search output"), "100.0% matched");
  });
});

test("a loss is named on whichever view the page opens", () =>
  pageOf("flame", file("cut.folded", "main;walk 3\nmain;wa"))("", async (page) => {
    await page.getByRole("button", { name: "Some data was lost" }).click();
    assertHas((await texts(page, ".card"))[0], "the last line has no weight");
  }));

test("of many series, the verdict and the worst come first", () => {
  const steady = Array(100).fill(10);
  const slowing = steady.map((time, index) => (index < 40 ? time : 2 * time));
  const benchmark = (_, index) => ({
    jmhVersion: "1.37",
    benchmark: `shop.Bench.case${index}`,
    mode: "avgt",
    primaryMetric: { score: 10, scoreUnit: "ms/op", rawData: [index === 13 ? slowing : steady] },
  });
  const input = file("jmh.json", JSON.stringify(Array.from({ length: 15 }, benchmark)));
  return report(input)("", async (page) => {
    assertHas((await texts(page, ".headline"))[0], "slowdown: 1 of 15 series ended slower");
    assertHas((await texts(page, ".card h2"))[1], "case13");
  });
});

test("an Octave profile has its counts of calls", () => {
  const input = fixture("octave-profile/blur.mat");
  const calls = json("top", input).functions.map((its) => `${its.calls}`);
  return report(input)("", async (page) => {
    const last = (row) => row.split(" ").at(-1);
    assert.deepEqual((await tableOf(page, "Hottest")).map(last), calls.slice(0, 10));
    await goTo(page, "Functions");
    assertHas((await rows(page))[0], ` ${calls[0]} conv2`);
  });
});
