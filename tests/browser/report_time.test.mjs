// Time and processes: the flame chart, the timeline's ends and marks, and the choice of a process.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertHas, json, report, rows, stateOf, tableOf, textOf, type } from "./report.mjs";
import { file, fixture, written } from "./support.mjs";

const [GUTTER, ROW] = [116, 18];

/** Model-written: for a second, `main` of process 10 loads, saves and loads again. Process 20 spins in the first fifth. */
function samples() {
  const sample = (thread, index, ...frames) =>
    `${thread} ${(5 + index / 100).toFixed(6)}: 10000000 cpu-clock:\n${frames.map((name) => `\t1 ${name} (/a)\n`).join("")}\n`;
  const both = (_, index) =>
    sample("main 10/10", index, index >= 30 && index < 60 ? "save" : "load", "run") +
    (index < 20 ? sample("helper 20/21", index, "spin") : "");
  return Array.from({ length: 100 }, both).join("");
}
const two = report(file("two.perf", samples()));

async function pointAt(page, share, row) {
  const { x, y } = await page.locator(".scroller:visible").boundingBox();
  const width = await page.locator(".scroller:visible").evaluate((element) => element.clientWidth);
  return [x + GUTTER + (width - GUTTER) * share, y + row * ROW + 9];
}

async function tipAt(page, share, row) {
  await page.mouse.move(...(await pointAt(page, share, row)));
  return textOf(page, ".tooltip");
}

test("the flame chart keeps the order of time, with a lane for each thread", () =>
  two("view=order", async (page) => {
    assertHas(await tipAt(page, 0.5, 0), "main · 10");
    assertHas(await tipAt(page, 0.5, 1), "run a from 0: 100 in a row, about 1.00 s");
    assertHas(await tipAt(page, 0.1, 2), "load a from 0: 30 in a row, about 300 ms");
    assertHas(await tipAt(page, 0.4, 2), "save a from 300 ms: 30 in a row");
    assertHas(await tipAt(page, 0.9, 2), "load a from 600 ms: 40 in a row");
    assertHas(await tipAt(page, 0.1, 3), "helper · 20");
    await page.mouse.click(...(await pointAt(page, 0.1, 3)));
    assertHas(await tipAt(page, 0.1, 4), "spin");
    assert.equal(await tipAt(page, 0.5, 4), "");
  }));

test("a click or Enter on a box makes its time the range", () =>
  two("view=order", async (page) => {
    await page.mouse.click(...(await pointAt(page, 0.4, 2)));
    const { since, until } = await stateOf(page);
    assert.deepEqual([await textOf(page, "aside h2"), since, until], ["save", "270000000", "630000000"]);
    await type(page, "ArrowRight Enter");
    assert.deepEqual([await textOf(page, "aside h2"), (await stateOf(page)).since], ["load", "560000000"]);
  }));

test("a lane shows its thread's waits, under the tracks of the VM", { skip: !written }, () =>
  report(`${written}/waits.jfr`)("view=order", async (page) => {
    await page.mouse.move(...(await pointAt(page, 0.45, -2)));
    assertHas(await textOf(page, ".tooltip"), "Waits lock-wait");
    const lanes = [await tipAt(page, 0.45, 0), await tipAt(page, 0.45, 2)].join();
    assertHas(lanes, "lock-wait, for 500 ms");
    await page.getByRole("tab", { name: "Overview" }).click();
    await page.getByRole("button", { name: "lock-wait" }).click();
    assertHas((await tableOf(page, "Hottest"))[0], "B.take 100.0%");
  }),
);

test("a process filters the samples as `--process` does", () =>
  two("view=functions", async (page) => {
    await page.selectOption("[aria-label=Process]", "20");
    assert.equal(json("top", "two.perf", "--process", "20").total, 200_000_000);
    assert.deepEqual(await rows(page), ["200 ms 100.0% 200 ms 100.0% spin a"]);
  }));

test("a recording lists its processes as the summary does", () => {
  const input = fixture("manifest/model-written.json");
  return report(input)("", async (page) => {
    const listed = await tableOf(page, "Processes");
    const { processes } = json(input);
    assert.equal(listed.length, processes.length);
    processes.forEach(({ pid, title }, index) => assertHas(listed[index], `${pid} ${title}`));
  });
});

/** How many columns of a chart have something other than the grey of its lines, between two shares of its width. */
const inkedColumns = (chart, from, to) =>
  chart.locator("canvas").evaluate(
    (canvas, [gutter, from, to]) => {
      const [left, right] = [from, to].map((share) => Math.floor(gutter + (canvas.width - gutter) * share));
      const { data } = canvas.getContext("2d").getImageData(left, 20, right - left, canvas.height - 45);
      const inked = new Set();
      for (let at = 0; at < data.length; at += 4)
        if (data[at + 3] && Math.min(...data.slice(at, at + 3)) < 200) inked.add((at / 4) % (right - left));
      return inked.size;
    },
    [GUTTER, from, to],
  );

test("the timeline draws its last bar, and the marks of phases", () => {
  const compiled = (time) =>
    ` (warm) Compiling A.f${time}()V  OrdinaryMethod j9m=01  t=${time} compThreadID=0\n` +
    `+ (warm) A.f${time}()V @ 00007F00-00007F10 OrdinaryMethod - Q_SZ=0 Q_SZI=0 QW=0 j9m=01 bcsz=5`;
  const log = [compiled(0), "#JITSTATE:  t=  500 VM changed state to NOT_STARTUP", compiled(1000), ""];
  const input = file("phases.vlog", log.join("\n"));
  const [mark] = json("timeline", input).marks;
  return report(input)("view=timeline", async (page) => {
    const chart = page.locator("main .time-chart");
    assert.ok((await inkedColumns(chart, 0.9, 1)) >= 4, "the last bar");
    assert.equal(await inkedColumns(chart, 0.3, 0.7), 1, mark.name);
    const { x, y, width } = await chart.boundingBox();
    await page.mouse.move(x + GUTTER + (width - GUTTER) * 0.5, y + 40);
    assertHas(await textOf(page, ".tooltip"), mark.name);
  });
});
