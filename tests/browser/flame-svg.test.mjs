// The script in a flame graph SVG.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { file, jitlens, launch, visit } from "./support.mjs";

const browser = await launch();
after(() => browser.close());

const STACKS = "main;parse 20\nmain;parse;parse_row 9\nmain;parse;a_name_too_long_for_one_percent 1\nmain;run 70\n";

function draw(stacks, drive, ...flags) {
  jitlens("flame", file("in.folded", stacks), "-o", "out.svg", ...flags);
  return visit(browser, file("out.svg"), drive);
}

const frame = (page, name) => page.locator("#frames > g", { hasText: `${name} (` });
const width = async (page, name) => Number(await frame(page, name).locator("rect").getAttribute("width"));

/** The labels that stick out of their frames, as the browser draws them. */
const overflowing = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll("#frames text")]
      .filter((text) => text.getBoundingClientRect().right > text.previousSibling.getBoundingClientRect().right)
      .map((text) => text.textContent),
  );

test("hovering shows a frame's name, weight and activity", () =>
  draw(STACKS, async (page) => {
    await frame(page, "run").hover();
    assert.equal(await page.textContent("#name"), "run");
    assert.equal(await page.textContent("#figures"), "(70 samples, 70.00%)  application");
  }));

test("a click zooms, and Reset and Escape go back", () =>
  draw(STACKS, async (page) => {
    await frame(page, "parse").click();
    assert.deepEqual([await width(page, "parse"), await width(page, "parse_row")].map(Math.round), [1180, 354]);
    assert.equal(await frame(page, "run").isVisible(), false);
    assert.deepEqual(await overflowing(page), []);

    const narrow = frame(page, "a_name_too_long_for_one_percent");
    await narrow.click();
    assert.equal(await narrow.locator("text").textContent(), "a_name_too_long_for_one_percent");
    await page.click("#reset");
    assert.equal(Math.round(await width(page, "run")), 826);

    await frame(page, "run").click();
    await page.keyboard.press("Escape");
    assert.equal(await frame(page, "parse").isVisible(), true);
  }));

test("a search counts nested matches once", () =>
  draw(STACKS, async (page) => {
    await page.keyboard.press("/");
    await page.keyboard.type("^parse");
    assert.equal(await page.textContent("#matched"), "Matched 30.00% of all");
    assert.equal(await page.locator(".match").count(), 2);
    await page.keyboard.type("(");
    assert.equal(await page.textContent("#matched"), "not a regular expression");
  }));

test("a search says that it cannot see frames too narrow to draw", () =>
  draw("main;hot 999999\nmain;rare 1\n", async (page) => {
    await page.fill("#search", "rare");
    assert.equal(await page.textContent("#matched"), "Matched at least 0.00% of all");
  }));

test("labels fit their frames in any script", () => {
  const names = ["WWWWWWWWWWWWWWWW", "解析器解析器解析器", "🔥🔥🔥🔥🔥🔥🔥🔥", "Ёжик_в_тумане"];
  const stacks = names.flatMap((name) => [3, 5, 8].map((weight) => `${name}${weight} ${weight}\n`));
  return draw(stacks.join(""), async (page) => assert.deepEqual(await overflowing(page), []));
});

test("a tall graph opens at its root, and the toolbar follows the window", () =>
  draw(`${"walk;".repeat(200)}leaf 1\n`, async (page) => {
    const isInSight = (selector) => {
      const { top, bottom } = document.querySelector(selector).getBoundingClientRect();
      return top >= 0 && bottom <= innerHeight + 1;
    };
    await page.waitForFunction(isInSight, "#frames rect");
    await page.evaluate(() => scrollTo(0, 0));
    await page.waitForFunction(isInSight, "#toolbar");
    assert.equal(await page.evaluate(isInSight, "#frames rect"), false);
  }));

test("markup in a name stays text", () => {
  const name = "</script><img src=x onerror=alert(1)>]]>";
  return draw(`main;${name} 1\n`, async (page) => {
    await frame(page, name).click();
    assert.equal(await page.textContent("#name"), name);
    assert.equal(await page.locator("img").count(), 0);
  });
});
