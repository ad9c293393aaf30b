// The view of a function's lines.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertHas, boxAt, isInSight, json, report, stateOf, textOf, texts } from "./report.mjs";
import { file, root, written } from "./support.mjs";

const RECORDING = join(root, "examples/jvm/recording");
const SOURCE = readFileSync(join(root, "examples/jvm/Shop.java"), "utf8");
file("Shop.java", SOURCE);
const [withText, withoutText] = [report(RECORDING, "--sources"), report(RECORDING)];

const numberOf = (text) => SOURCE.split("\n").findIndex((line) => line.includes(text)) + 1;
const line = (page, number) => page.locator(`[data-line="${number}"]`);
const open = (page, name) => page.locator(".rows .row", { hasText: name }).first().click();

test("lines have the weights of `top --by line`", () =>
  withText("view=source", async (page) => {
    await open(page, "Shop.basket");
    const { total, functions } = json("top", RECORDING, "--by", "line", "--limit", "0");
    const rows = functions.filter(({ name }) => name === "Shop.basket");
    assert.ok(rows.length > 2);
    const percent = (weight) => (weight ? `${((100 * weight) / total).toFixed(1)}%` : "");
    for (const row of rows) {
      const shares = await line(page, row.line).locator("> .share").allInnerTexts();
      assert.deepEqual(shares, [percent(row.total), percent(row.self)]);
    }
    assertHas(await textOf(page, ".pane [aria-current]"), "Arrays.sort(prices);");
  }));

test("the margin has inlining decisions and deoptimisations", () =>
  withText("view=source", async (page) => {
    await open(page, "Shop.basket");
    const margin = await line(page, numberOf("random.nextInt(5000)")).locator(".margin").innerText();
    assertHas(margin, "Random.nextInt");
    assertHas(margin, "tier 4, inlined: inline (hot)");
    await open(page, "Shop.discount");
    assertHas(await line(page, numberOf("day == 14")).locator(".margin").innerText(), "thrown away × 1 unstable_if");
    const counts = (await texts(page, ".margin .badge.bad")).map((text) => Number(text.split("×")[1]));
    assert.equal(
      counts.reduce((sum, count) => sum + count),
      19,
    );
  }));

test("one click leads there from a finding, and from a box", () =>
  withText("", async (page) => {
    await page.locator(".finding .to-source").last().click();
    assert.equal(await textOf(page, ".pane h2"), "Shop.discount");
    assert.ok(await isInSight(page.locator(".pane .finding")));
    await page.getByRole("tab", { name: "Flame graph" }).click();
    const box = await boxAt(page, 0.3, 3);
    await page.keyboard.down("Control");
    await page.mouse.click(...box);
    assert.equal((await stateOf(page)).view, "source");
    assert.equal(await textOf(page, ".pane h2"), "Shop.taxRate");
  }));

test("the text is embedded only on request, and the page says how", () =>
  withoutText("view=source", async (page) => {
    assertHas(await textOf(page, ".pane .notice"), "jitlens report --sources");
    assert.deepEqual((await texts(page, ".line > .text")).filter(Boolean), []);
    assert.equal(await page.locator(".line[data-line]").count(), 1);
  }));

test("only the function is embedded, its hottest line is in view, and markup in it stays text", () => {
  const code = "const sum = JSON.parse(JSON.stringify(cart)); // </script><img src=x>";
  const script = file(
    "cart.js",
    `function copy(cart) {\n${"\n".repeat(60)}  ${code}\n}\n${"\n".repeat(9)}const secret = 1;\n`,
  );
  const frame = (functionName, url, lineNumber) => ({ functionName, url, lineNumber, columnNumber: 0, scriptId: "1" });
  const nodes = [
    { id: 1, callFrame: frame("(root)", "", -1), children: [2] },
    { id: 2, callFrame: frame("copy", script, 0), hitCount: 100, positionTicks: [{ line: 62, ticks: 100 }] },
  ];
  const [samples, timeDeltas] = [Array(100).fill(2), Array(100).fill(1000)];
  const input = file("cart.cpuprofile", JSON.stringify({ nodes, startTime: 0, endTime: 100_000, samples, timeDeltas }));
  return report(input, "--sources")("view=source", async (page) => {
    assertHas(await textOf(page, ".pane [aria-current]"), `62 ${code}`);
    assert.ok(await isInSight(line(page, 62)));
    assert.equal(await page.locator("img").count(), 0);
    assert.ok(!(await textOf(page, ".pane")).includes("secret"));
  });
});

test("machine code stands under its line, also where that was inlined", { skip: !written }, () =>
  report(`${written}/machine-code`)("view=source", async (page) => {
    assert.deepEqual(await line(page, 12).locator("> .share").allInnerTexts(), ["60.0%", ""]);
    assertHas(await line(page, 12).locator(".margin").innerText(), "inlined");
    await line(page, 12).locator(".margin .name").click();
    assert.deepEqual(await line(page, 5).locator("> .share").allInnerTexts(), ["60.0%", "60.0%"]);
    await line(page, 5).locator("summary").click();
    await line(page, 5).locator(".instruction", { hasText: "idiv" }).waitFor();
    assertHas(await textOf(page, ".machine summary"), "inlined into shop.Cart.total");
  }),
);

test("a finding leads to its line", { skip: !written }, () =>
  report(`${written}/waits.jfr`)("", async (page) => {
    await page.getByRole("button", { name: "Source, line 7" }).click();
    assertHas(await textOf(page, '.pane [aria-current][data-line="7"]'), "lock-contention");
  }),
);
