// A search finds the same in the report and in the SVG, and brings what it finds into view.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertHas, browser, isInSight, press, report, stateOf, textOf, tipAt, type } from "./report.mjs";
import { file, fixture, jitlens, visit, waitForText } from "./support.mjs";

const NAMES = file(
  "names.folded",
  [
    "main;Parser::Run 10",
    "main;parse_row 20",
    "main;Table::operator[](int) 5",
    "main;shop/Cart$Line.price 15",
    "main;_ZN4Shop5totalEv 8",
    "main;JS:*(anonymous) /src/parse.js:1:1 2",
    `main;${"a_very_long_name".repeat(4)} 40\n`,
  ].join("\n"),
);
const names = report(NAMES);
jitlens("flame", NAMES, "-o", "names.svg");

/** Each text, the share that it matches, and whether it is taken as it stands. */
const SEARCHES = [
  ["parse", 30, false],
  ["Parse", 10, false],
  ["Shop::total", 8, false],
  ["^parse_.*w$", 20, false],
  ["^(\\w+)?_(r+o+w)$", 20, false],
  ["Table::operator[](int)", 5, true],
  ["Cart$Line.price", 15, true],
  ["(anonymous)", 2, true],
];

test("the report matches names, and takes a pasted one as it stands", () =>
  names("view=functions", async (page) => {
    for (const [text, share, isPlain] of SEARCHES) {
      await page.fill("[type=search]", text);
      const functions = text === "parse" ? "2 functions" : "1 function";
      await waitForText(
        page,
        ".search output",
        `${share}.0% matched · ${functions}${isPlain ? " · as plain text" : ""}`,
      );
    }
  }));

test("the SVG has the same matches", () =>
  visit(browser, file("names.svg"), async (page) => {
    for (const [text, share, isPlain] of SEARCHES) {
      await page.fill("#search", text);
      await waitForText(page, "#matched", `Matched ${share}.00% of all${isPlain ? ", as plain text" : ""}`);
      assert.equal(await page.locator(".match").count(), text === "parse" ? 2 : 1, text);
    }
  }));

test("a pattern that backtracks for ever leaves the page working", () =>
  names("view=functions", async (page) => {
    await page.fill("[type=search]", "(\\w+)*::Run");
    await page.locator(".rows .row").first().click();
    assertHas(await textOf(page, "aside h2"), "a_very_long_name");
    // A browser may give up by itself, and then has the answer.
    await page.locator(".search output", { hasText: /takes too long|10\.0% matched/ }).waitFor();
    await page.fill("[type=search]", "::Run");
    await waitForText(page, ".search output", "10.0% matched · 1 function");
  }));

test("and the SVG too", () =>
  visit(browser, file("names.svg"), async (page) => {
    await page.fill("#search", "(\\w+)*::Run");
    await page.locator("#frames > g", { hasText: "parse_row (" }).click();
    assert.equal(await page.locator("#reset").isEnabled(), true);
    await page.locator("#matched", { hasText: /takes too long|10\.00%/ }).waitFor();
  }));

/** `needle` is 101 frames deep with 30% of the weight, and once more with too little to draw. */
const trunk = Array.from({ length: 100 }, (_, depth) => `f${depth}`).join(";");
const haystack = (weight) => `${trunk};needle ${weight}\nwide 699990\nnarrow;needle 10\n`;
const DEEP = file("deep.folded", haystack(300_000));

/** What the tooltip says of the box at a depth, which must be scrolled into sight. */
async function tipInSight(page, share, depth) {
  await page.waitForTimeout(250);
  const graph = page.locator(".scroller:visible");
  const [{ x, y, width, height }, scrolled] = [await graph.boundingBox(), await graph.evaluate((its) => its.scrollTop)];
  const down = depth * 20 + 10 - scrolled;
  assert.ok(down > 0 && down < height && y + down < page.viewportSize().height, `depth ${depth} is out of sight`);
  await page.mouse.move(0, 0);
  await page.mouse.move(x + width * share, y + down);
  return textOf(page, ".tooltip");
}

test("the flame graph scrolls to a match, and zooms to the next if that is too narrow", () =>
  report(DEEP)("view=flame", async (page) => {
    await page.fill("[type=search]", "needle");
    assertHas(await tipInSight(page, 0.85, 101), "needle Total 30.0%");
    assert.equal(await textOf(page, ".stepper output"), "1 of 2 found");
    await press(page, "Next");
    assertHas(await tipInSight(page, 0.5, 2), "needle Total <0.1% 10");
    await type(page, "N");
    assertHas(await tipInSight(page, 0.85, 101), "needle Total 30.0%");
    assert.equal((await stateOf(page)).zoom, undefined);
  }));

test("it scrolls to a function that is selected elsewhere", () =>
  report(DEEP)("view=functions", async (page) => {
    await page.locator(".rows .row", { hasText: "needle" }).click();
    await type(page, "2");
    assertHas(await tipInSight(page, 0.85, 101), "needle");
  }));

test("so does the graph of changes, and the page with it", () =>
  report(
    DEEP,
    "--baseline",
    file("shallow.folded", haystack(100_000)),
  )("", async (page) => {
    await page.fill("[type=search]", "needle");
    assertHas(await tipInSight(page, 0.9, 101), "needle Before");
    await page.fill("[type=search]", "");
    await page.locator(".scroller").evaluate((its) => its.scrollTo(0, 0));
    await page.locator(".rows .row", { hasText: "needle" }).click();
    assertHas(await tipInSight(page, 0.9, 101), "needle Before");
  }));

test("a zoomed box is still in view after another view", () =>
  report(DEEP)("view=flame&zoom=99.100", async (page) => {
    assertHas(await tipInSight(page, 0.5, 100), "f99");
    await type(page, "4 2");
    assertHas(await tipInSight(page, 0.5, 100), "f99");
  }));

test("a zoom that a thread does not have is dropped, with a word", () => {
  const sample = (thread, leaf) => `${thread} 5.0: 1 cpu-clock:\n\t1 ${leaf} (/a)\n\t2 run (/a)\n\t3 start (/a)\n\n`;
  const other = "two 11 5.0: 1 cpu-clock:\n\t1 idle (/a)\n\n";
  const input = file("threads.perf", sample("one 10", "read") + sample("two 11", "write") + other);
  return report(input)("view=flame&zoom=2.3", async (page) => {
    assertHas(await tipAt(page, 0.9, 3), "read");
    await page.selectOption("[aria-label=Thread]", "two");
    assertHas(await textOf(page, ".notice"), "no samples in this selection");
    assert.notEqual(await tipAt(page, 0.1, 1), await tipAt(page, 0.9, 1));
  });
});

test("a listing opens on its hottest instruction, and steps to the next", () => {
  const input = fixture("v8-sim-trace/cart.trace");
  const [code] = JSON.parse(jitlens("annotate", input, "--json")).code;
  const ranked = code.instructions.toSorted((a, b) => b.count - a.count);
  return report(input)(
    "view=code",
    async (page) => {
      for (const { offset } of ranked.slice(0, 3)) {
        const current = page.locator(".pane [aria-current]");
        assert.equal(await current.getAttribute("data-offset"), `${offset}`);
        assert.ok(await isInSight(current));
        await press(page, "Next");
      }
    },
    { viewport: { width: 1280, height: 300 } },
  );
});
