// The views of stacks: the flame graph, the trees, the table of functions and the panel beside them.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertHas,
  boxAt,
  colourAt,
  goTo,
  json,
  press,
  report,
  rows,
  stateOf,
  tableOf,
  textOf,
  texts,
  tipAt,
  type,
} from "./report.mjs";
import { file, fixture, isFirefox } from "./support.mjs";

const shop = report(file("shop.folded", "main;walk;walk;add 50\nmain;walk 10\nmain;print;add 30\nmain 10\n"));

test("only the views that the data supports appear", () =>
  shop("", async (page) => {
    assert.deepEqual(await texts(page, "[role=tab]"), ["Overview", "Flame graph", "Call tree", "Functions"]);
    assert.deepEqual(await texts(page, ".filters"), []);
    assert.equal((await tableOf(page, "Hottest"))[0], "add 80.0% 80.0%");
  }));

test("a click zooms, and Back and a reload keep to the URL", () =>
  shop("view=flame", async (page) => {
    assertHas(await tipAt(page, 0.3, 2), "walk Total 60.0% 60 Self 10.0% 10");
    assert.equal(await tipAt(page, 0.95, 2), "");
    await page.mouse.click(...(await boxAt(page, 0.7, 2)));
    assertHas(await tipAt(page, 0.05, 2), "print Total 30.0%");
    await page.reload();
    assertHas(await tipAt(page, 0.05, 2), "print");
    await page.goBack();
    assertHas(await tipAt(page, 0.05, 2), "walk");
    assert.deepEqual(await stateOf(page), { view: "flame" });
  }));

test("bottom up, a function carries its callers", () =>
  shop("view=flame", async (page) => {
    await press(page, "Bottom up");
    assertHas(await tipAt(page, 0.1, 1), "add Self, by this path 80.0%");
    assertHas(await tipAt(page, 0.7, 2), "print Self, by this path 30.0%");
    await goTo(page, "Call tree");
    assert.equal((await rows(page))[0], "80 80.0% 80 80.0% add");
  }));

test("as a flame, the root is at the foot", () =>
  shop("view=flame&root=bottom", async (page) => {
    const { x, y, height } = await page.locator(".scroller").boundingBox();
    await page.mouse.click(x + 50, y + height - 30);
    assert.equal(await textOf(page, "aside h2"), "main");
  }));

test("a search counts each stack once, and greys what does not match", () =>
  shop("view=flame", async (page) => {
    const [walk, print] = [await colourAt(page, 0.3, 2), await colourAt(page, 0.7, 2)];
    await page.keyboard.press("/");
    await page.keyboard.type("^(walk|add)$");
    assert.equal(await textOf(page, ".search output"), "90.0% matched · 2 functions");
    assert.deepEqual(await colourAt(page, 0.3, 2), walk);
    assert.notDeepEqual(await colourAt(page, 0.7, 2), print);
    await page.keyboard.type("(");
    assert.equal(await textOf(page, ".search output"), "0.0% matched · 0 functions · as plain text");
    await page.goBack();
    assert.equal(await page.inputValue("[type=search]"), "");
  }));

test("the keys alone reach a box, a row and the help", () =>
  shop("", async (page) => {
    await type(page, "2 ArrowDown ArrowDown ArrowRight Enter");
    assert.equal(await textOf(page, "aside h2"), "print");
    await type(page, "Escape Escape");
    assert.deepEqual(await stateOf(page), { view: "flame" });
    await type(page, "3 Home ArrowLeft");
    assert.deepEqual(await rows(page), ["100 100.0% 10 10.0% main"]);
    await type(page, "ArrowRight ArrowRight");
    assert.equal(await textOf(page, "aside h2"), "walk");
    await type(page, "?");
    assertHas(await textOf(page, "dialog"), "Invert");
  }));

test("a search keeps the matching stacks of the tree", () =>
  shop("view=tree&search=print", async (page) => {
    assert.deepEqual(await rows(page), ["30 30.0% – main", "30 30.0% – print"]);
  }));

test("the table sorts, and recursion counts once for a function and for its callers", () =>
  shop("view=functions", async (page) => {
    assert.deepEqual(await rows(page), [
      "80 80.0% 80 80.0% add",
      "10 10.0% 100 100.0% main",
      "10 10.0% 60 60.0% walk",
      "– 30 30.0% print",
    ]);
    await press(page, "Function");
    assert.deepEqual(await texts(page, ".rows .name"), ["add", "main", "print", "walk"]);
    await page.getByRole("columnheader", { name: "Function" }).getByRole("button").click();
    assert.equal((await stateOf(page)).sort, "-name");
    await page.locator(".rows .row").first().click();
    assert.deepEqual(await tableOf(page, "Callers"), ["main 60 60.0%", "walk 50 50.0%"]);
    assert.deepEqual(await tableOf(page, "Callees"), ["add 50 50.0%", "walk 50 50.0%"]);
  }));

test(
  "the theme follows the system until it is switched",
  { skip: isFirefox && "it cannot be given a dark system" },
  () =>
    shop(
      "",
      async (page) => {
        const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
        assert.equal(await background(), "rgb(16, 19, 24)");
        await page.keyboard.press("d");
        assert.equal(await background(), "rgb(245, 246, 248)");
      },
      { colorScheme: "dark" },
    ),
);

test("a fragment that makes no sense shows the whole profile", () =>
  shop("view=flame&zoom=99.x&fn=1e9&since=a&until=5&thread=no&metric=no&colour=no&sort=no&code=-1", async (page) => {
    assertHas(await tipAt(page, 0.5, 0), "all · 100 samples");
    await goTo(page, "Functions");
    assert.equal((await rows(page)).length, 4);
  }));

test("markup in a name stays text", () => {
  const name = "</script><img src=x onerror=alert(1)><!--";
  return report(file("<b>.folded", `main;${name} 1\n`))("view=flame", async (page) => {
    assertHas(await tipAt(page, 0.5, 2), name);
    await page.mouse.click(...(await boxAt(page, 0.5, 2)));
    assert.equal(await textOf(page, "aside h2"), name);
    for (const view of ["Overview", "Call tree", "Functions"]) {
      await goTo(page, view);
      assertHas(await textOf(page, "main"), name);
    }
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.title(), "<b>.folded · jitlens");
  });
});

test("what was lost comes first", () =>
  report(file("cut.folded", "main;walk 3\nmain;wa"))("", async (page) => {
    assertHas((await texts(page, ".card"))[0], "the last line has no weight");
  }));

test("what a baseline lost comes first too", () =>
  report(
    file("whole.folded", "main;walk 3\n"),
    "--baseline",
    file("cut.folded", "main;walk 3\nmain;wa"),
  )("", async (page) => {
    assertHas((await texts(page, ".card"))[0], "the last line has no weight");
  }));

test("a stack 100,000 deep scrolls to its leaf", () => {
  const frames = Array.from({ length: 100_000 }, (_, depth) => `f${depth}`);
  return report(file("deep.folded", `${frames.join(";")} 1\n`))("view=flame&zoom=99999.100000", async (page) => {
    await page.locator(".scroller").press("Space");
    assert.equal(await textOf(page, "aside h2"), "f99999");
    assert.ok((await page.locator(".scroller").evaluate((element) => element.scrollTop)) > 1_990_000);
    await press(page, "Bottom up");
    assertHas(await tipAt(page, 0.5, 2), "f99998");
  });
});

test("a table taller than a browser can scroll reaches its last row", () => {
  const lines = Array.from({ length: 320_000 }, (_, index) => `f${index} ${index ? 2 : 1}\n`);
  return report(file("wide.folded", lines.join("")))("view=functions", async (page) => {
    await page.locator(".grid").press("End");
    assert.equal((await texts(page, ".rows .name")).at(-1), "f0");
    assert.ok((await rows(page)).length < 40);
  });
});

test("a call graph keeps its own totals, and says that its paths are estimates", () => {
  const input = fixture("callgrind/till.out");
  return report(input)("view=functions&sort=total", async (page) => {
    const totals = json("top", input).functions.map(({ total }) => total);
    const shown = await texts(page, ".rows .row > :nth-child(2) > .faint");
    const expected = totals.sort((a, b) => b - a).slice(0, shown.length);
    assert.deepEqual(
      shown,
      expected.map((total) => total.toLocaleString("en-US")),
    );
    await goTo(page, "Flame graph");
    assertHas(await textOf(page, ".notice"), "estimates");
  });
});

test("an Octave profile switches between its metrics", () => {
  const input = fixture("octave-profile/blur.mat");
  return report(input)("view=functions", async (page) => {
    await page.selectOption("[aria-label=Metric]", "calls");
    const { total, functions } = json("top", input, "--metric", "calls");
    assert.equal(await textOf(page, ".amount"), `${total.toLocaleString("en-US")} calls`);
    assert.equal((await texts(page, ".rows .name"))[0], functions[0].name);
  });
});
