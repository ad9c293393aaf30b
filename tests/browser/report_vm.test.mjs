// The views of a VM's work: the split, time and threads, the JIT, instructions, warm-up and changes.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  assertHas,
  boxAt,
  colourAt,
  goTo,
  json,
  pageOf,
  press,
  report,
  rows,
  stateOf,
  tableOf,
  textOf,
  texts,
  tipAt,
} from "./report.mjs";
import { file, fixture, jitlens } from "./support.mjs";

/** Model-written: 100 samples, 10 ms apart. For the first 30 a compiler runs, and then `Cart.total`. */
function samples() {
  const sample = (_, index) => {
    const [thread, frame] =
      index < 30
        ? ["C2 CompilerThre 11", "CompileBroker::compiler_thread_loop (/jdk/libjvm.so)"]
        : ["java 10", "int shop.Cart.total() (/tmp/perf-10.map)"];
    return `${thread} ${(5 + index / 100).toFixed(6)}: 10000000 cpu-clock:\n\t7f01 ${frame}\n\t7f02 start_thread (/lib/libc.so.6)\n\n`;
  };
  return Array.from({ length: 100 }, sample).join("");
}
const LOG = `
    100    1       3       shop.Cart::total (20 bytes)
    200    2       3       shop.Cart::add (9 bytes)
    700    3       4       shop.Cart::total (20 bytes)
    710    1       3       shop.Cart::total (20 bytes)   made not entrant
`;
const jvm = report(file("jvm.perf", samples()), file("jvm.log", LOG), "--metric", "samples");

async function drag(page, from, to) {
  const { x, y, width } = await page.locator(".filters .time-chart").boundingBox();
  const xOf = (share) => x + 116 + (width - 116) * share;
  await page.mouse.move(xOf(from), y + 10);
  await page.mouse.down();
  await page.mouse.move(xOf(to), y + 10, { steps: 3 });
  await page.mouse.up();
}

test("it opens on the split, with the intervals of `split`", () =>
  jvm("", async (page) => {
    const { interval } = json("split", "jvm.perf", "--metric", "samples").activities.find(
      ({ name }) => name === "compile",
    );
    const [low, high] = interval.map((share) => (share * 100).toFixed(1));
    assert.equal((await tableOf(page, "Where 100 samples went")).at(-1), `compile 30.0% ${low}–${high}% 30`);
    assertHas(await textOf(page, '[aria-label="What this cannot show"]'), "may not share a clock");
  }));

test("a dragged range filters every view, and has no interval", () =>
  jvm("", async (page) => {
    await drag(page, 0.145, 0.495);
    const { since, until } = await stateOf(page);
    const { total } = json("top", "jvm.perf", "--metric", "samples", "--since", `${since}ns`, "--until", `${until}ns`);
    assert.equal(total, 35);
    assert.deepEqual(await tableOf(page, "Where 35 samples went"), ["application 57.1% 20", "compile 42.9% 15"]);
    assertHas(await textOf(page, "main"), "for the whole run only");
    await goTo(page, "Timeline");
    assert.deepEqual(await tableOf(page, "What the JIT did"), ["tier 3 1"]);
    await goTo(page, "Flame graph");
    assertHas(await tipAt(page, 0.5, 0), "all · 35 samples");
    await goTo(page, "Call tree");
    assertHas((await rows(page))[0], "35 100.0%");
    await page.click(".chip");
    assertHas((await rows(page))[0], "100 100.0%");
  }));

test("the arrow keys narrow the range", () =>
  jvm("view=timeline", async (page) => {
    await page.locator("main .time-chart").press("ArrowUp");
    assert.equal(await textOf(page, ".amount"), "50 samples · 50.0% of the run");
  }));

test("a thread filters the samples", () =>
  jvm("view=functions", async (page) => {
    await page.selectOption("[aria-label=Thread]", "java");
    assertHas((await rows(page))[0], "70 100.0% 70 100.0%");
    assert.ok(!(await textOf(page, ".rows")).includes("CompileBroker"));
  }));

test("a box takes the colour of its activity or its module", () =>
  jvm("view=flame", async (page) => {
    const [red, , blue] = await colourAt(page, 0.95, 2);
    assert.ok(red > blue + 100, "compiling is orange");
    await press(page, "Module");
    assert.deepEqual(await texts(page, "footer .legend span"), ["perf-10.map", "libjvm.so", "libc.so.6"]);
  }));

test("a sampled function has the history that the log spells differently", () =>
  jvm("view=flame", async (page) => {
    await page.mouse.click(...(await boxAt(page, 0.3, 2)));
    assert.deepEqual(await texts(page, ".history > li p"), [
      "compiled tier 3 #1",
      "compiled tier 4 #3",
      "retired tier 3 #1",
    ]);
  }));

test("a log alone gives the counts of `compiles`, and its inlining", () => {
  const input = fixture("hotspot-xml/ticket.xml");
  return report(input)("view=timeline", async (page) => {
    assert.deepEqual(await texts(page, "[role=tab]"), ["Overview", "Functions", "Timeline"]);
    const { by_level: levels, deopts, failed, slowest } = json("compiles", input);
    assert.deepEqual(
      await tableOf(page, "What the JIT did"),
      levels.map(({ level, count }) => `${level} ${count}`),
    );
    assertHas(await textOf(page, "main .figures"), `Failures ${failed} Deoptimisations ${deopts}`);
    await page.locator('[aria-label="Slowest compilations"] button.name').first().click();
    assert.equal(await textOf(page, "aside h2"), slowest[0].function.name);
    await page.locator("aside summary").last().click();
    await page.waitForSelector(".decision");
  });
});

test("a Node profile is coloured by tier", () => {
  const input = file("node.folded", "JS:~main /a.js:1:1;JS:*hot /a.js:2:1 3\nJS:~main /a.js:1:1;JS:~hot /a.js:2:1 1\n");
  return report(input)("view=flame&colour=tier", async (page) => {
    assertHas(await tipAt(page, 0.5, 2), "turbofan 75.0% 3 interpreted 25.0% 1");
    assert.notDeepEqual(await colourAt(page, 0.5, 2), await colourAt(page, 0.5, 1));
  });
});

test("a finding leads to its function", () => {
  const hot = "0x10 <JSFunction hot (sfi = 0x20)>";
  const turn = (_, id) =>
    `[completed compiling ${hot} (target TURBOFAN) - took 0.1, 1.0, 0.1 ms]\n` +
    `[bailout (kind: deopt-eager, reason: wrong map): begin. deoptimizing ${hot}, 0x30 <Code TURBOFAN>, opt id ${id}, bytecode offset 0]\n`;
  const input = file("loop.txt", Array.from({ length: 20 }, turn).join(""));
  return report(input)("", async (page) => {
    const finding = json("doctor", input).findings.find((its) => its.function);
    assertHas(await textOf(page, ".finding"), finding.headline);
    await page.locator(".finding .name").first().click();
    assert.equal(await textOf(page, "aside h2"), finding.function);
    assertHas(await textOf(page, "aside .history"), "thrown away");
  });
});

test("instructions have the counts of `annotate`, and cold ones unfold", () => {
  const input = fixture("v8-sim-trace/cart.trace");
  return report(input)("view=code", async (page) => {
    const [hottest] = json("annotate", input).code;
    while (await page.locator(".pane .folded").count()) await page.locator(".pane .folded").first().click();
    const counts = await page.locator(".pane .instruction:not(.head) > :nth-child(2)").allInnerTexts();
    assert.deepEqual(
      counts,
      hottest.instructions.map(({ count }) => (count ? count.toLocaleString("en-US") : "")),
    );
    await page.click(".pane h2 button");
    await goTo(page, "Flame graph");
    assert.ok((await texts(page, "aside .instruction")).length > 1);
  });
});

test("`flame` and `diff` write the page, opened on their own view", async () => {
  const input = fixture("folded/service.folded");
  for (const [words, view] of [
    [["flame", input], "Flame graph"],
    [["diff", input, input], "Changes"],
  ]) {
    await pageOf(...words)("", async (page) =>
      assert.equal(await textOf(page, "[role=tab][aria-selected=true]"), view),
    );
  }
});

test("iteration times show their verdict", () => {
  const times = Array.from({ length: 300 }, (_, index) => (index < 40 ? 30 : 10));
  return report(file("times.txt", `${times.join("\n")}\n`))("", async (page) => {
    assert.equal(
      await textOf(page, ".headline"),
      "warmup: steady from iteration 40, and 3.0 times faster than at first",
    );
    assertHas(jitlens("warmup", "times.txt"), await textOf(page, ".headline"));
  });
});

test("a comparison shows what grew, and what is gone", () => {
  const same = "main;a 1000\nmain;b 1000\nmain;c 1000\n";
  const [before, after] = [file("old.folded", `${same}main;gone 1000\n`), file("new.folded", `${same}main;new 3000\n`)];
  return report(
    after,
    "--baseline",
    before,
  )("", async (page) => {
    assert.equal(await textOf(page, ".headline"), "2 functions changed beyond noise");
    assert.deepEqual((await rows(page)).slice(0, 2), [
      "more +75.0% 0 0.0% 3,000 50.0% new",
      "less −25.0% 1,000 25.0% 0 0.0% gone",
    ]);
    assertHas(await tipAt(page, 0.95, 2), "gone Before 25.0% 1,000 After 0.0% 0");
    const [grown, gone] = [await colourAt(page, 0.2, 2), await colourAt(page, 0.95, 2)];
    assert.ok(grown[0] > grown[2] && gone[0] < gone[2], "more is orange, and less is blue");
    await page.mouse.click(...(await boxAt(page, 0.95, 2)));
    assertHas(await textOf(page, "aside"), "25.0% before, 0.0% after");
  });
});
