// The script in a flame graph SVG.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { file, jitlens, launch, visit, waitForText } from "./support.mjs";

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
    await waitForText(page, "#matched", "Matched 30.00% of all");
    assert.equal(await page.locator(".match").count(), 2);
    await page.keyboard.type("(");
    await waitForText(page, "#matched", "Matched 0.00% of all, as plain text");
  }));

test("a search counts frames too narrow to draw, as `top --focus` does", () => {
  const stacks = Array.from({ length: 20_000 }, (_, index) => `main;f${index};${index % 8 ? "other" : "rare"} 1\n`);
  return draw(stacks.join(""), async (page) => {
    assert.equal(await frame(page, "rare").count(), 0);
    assert.equal(JSON.parse(jitlens("top", "in.folded", "--focus", "rare", "--json")).total, 2500);
    await page.fill("#search", "rare");
    await waitForText(page, "#matched", "Matched 12.50% of all");
  });
});

test("in a comparison, a search says that it cannot see such frames", () => {
  const input = file("same.folded", "main;hot 999999\nmain;rare 1\n");
  jitlens("diff", input, input, "-o", "diff.svg");
  return visit(browser, file("diff.svg"), async (page) => {
    await page.fill("#search", "rare");
    await waitForText(page, "#matched", "Matched at least 0.00% of all");
  });
});

test("where there is one activity, the user's code stands out from the library's", () =>
  draw("shop/Cart.total;java/util/HashMap.get 3\nshop/Cart.total 1\n", async (page) => {
    const redAndBlue = async (name) => {
      const fill = await frame(page, name).locator("rect").getAttribute("fill");
      return [1, 5].map((at) => parseInt(fill.slice(at, at + 2), 16));
    };
    const [own, library] = [await redAndBlue("Cart.total"), await redAndBlue("HashMap.get")];
    assert.ok(own[0] < own[1] && library[0] > library[1], "blue, and sand");
    assert.equal(await page.getByText("library code").count(), 1);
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
