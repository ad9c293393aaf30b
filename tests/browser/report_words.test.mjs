// The page has the words, ranks and colours of the text and the pictures.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { assertHas, colourAt, json, press, report, tableOf, textOf, texts, tipAt } from "./report.mjs";
import { file, fixture, jitlens } from "./support.mjs";

/** The rows of a table under a heading of a command's Markdown, as lists of plain cells. */
function textTable(heading, ...words) {
  const section = jitlens("--markdown", "--limit", "0", ...words)
    .split(`### ${heading}`)[1]
    .split("###")[0];
  const lines = section.split("\n").filter((line) => line.startsWith("|"));
  const cellsOf = (line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.replace(/[*`\\]/g, "").trim());
  return lines.slice(2).map(cellsOf);
}

/**
 * Model-written. `often` leaves one compilation five times, `ruined` loses two compilations, and `early` one.
 * One failure is permanent, and two are transient.
 */
function log() {
  const methods = ["", "often", "ruined", "ruined", "early"];
  const method = (id) => `method='Shop ${methods[id]} ()V' bytes='9'`;
  const compiled = (id, at) => `<nmethod compile_id='${id}' compiler='c2' level='4' ${method(id)} stamp='${at}'/>`;
  const trap = (id, reason, at) =>
    `<uncommon_trap thread='1' reason='${reason}' action='maybe_recompile' compile_id='${id}' compiler='c2' level='4' stamp='${at}'>\n<jvms bci='1' ${method(id)}/>\n</uncommon_trap>`;
  const thrownAway = (id, reason, at) =>
    `${trap(id, reason, at).replace("maybe_recompile", "reinterpret")}\n<make_not_entrant thread='1' compile_id='${id}' compiler='c2' level='4' stamp='${at}'/>`;
  const failed = (id, reason) =>
    `<task compile_id='${id}' ${method(1)} stamp='0.500'>\n<failure reason='${reason}'/>\n<task_done success='0' stamp='0.510'/>\n</task>`;
  const lines = [
    "<?xml version='1.0' encoding='UTF-8'?>\n<hotspot_log version='160 1' process='1' time_ms='1'>\n<tty>",
    ...[1, 2, 4].map((id) => compiled(id, "0.100")),
    thrownAway(4, "null_check", "0.150"),
    thrownAway(2, "unstable_if", "0.200"),
    compiled(3, "0.300"),
    thrownAway(3, "unstable_if", "0.350"),
    ...[1, 2, 3, 4, 5].map((turn) => trap(1, "class_check", `0.40${turn}`)),
    "</tty>\n<compilation_log thread='2'>",
    failed(5, "out of nodes"),
    failed(6, "concurrent class loading"),
    failed(7, "concurrent class loading"),
    "</compilation_log>\n</hotspot_log>\n",
  ];
  return file("shop.xml", lines.join("\n"));
}
const shop = report(log());

test("deoptimised functions rank as in `compiles`: by what was thrown away", () =>
  shop("view=timeline", async (page) => {
    const rows = textTable("Deoptimisations", "compiles", "shop.xml").map(
      ([all, thrown, name]) => `${name} ${all} ${thrown}`,
    );
    assert.deepEqual(rows, ["Shop.ruined 2 2", "Shop.early 1 1", "Shop.often 5 0"]);
    assert.deepEqual(await tableOf(page, "Most deoptimised"), rows);
    const reasons = json("compiles", "shop.xml").deopt_reasons.map(({ reason, count }) => `${reason} ${count}`);
    assert.deepEqual(await tableOf(page, "Deoptimisations by reason"), reasons);
  }));

test("a range is ranked by its own numbers", () =>
  shop("view=timeline&since=170000000&until=401500000", async (page) => {
    assert.deepEqual(await tableOf(page, "Most deoptimised"), ["Shop.ruined 2 2", "Shop.often 1 0"]);
    // Over the whole run, `class_check` is first.
    assert.deepEqual(await tableOf(page, "Deoptimisations by reason"), ["unstable_if 2", "class_check 1"]);
  }));

test("failures are permanent or transient, as in `compiles`", () =>
  shop("view=timeline", async (page) => {
    const rows = textTable("Failures", "compiles", "shop.xml").map(
      ([count, kind, reason]) => `${reason} ${kind} ${count}`,
    );
    assert.deepEqual(rows, ["concurrent class loading transient 2", "out of nodes permanent 1"]);
    assert.deepEqual(await tableOf(page, "Failures by reason"), rows);
  }));

test("a history has the words of `compiles --function`", () =>
  shop("view=timeline", async (page) => {
    for (const name of ["Shop.ruined", "Shop.often"]) {
      await page.locator(`[aria-label="Most deoptimised"] button[title="${name}"]`).click();
      const words = textTable(name, "compiles", "shop.xml", "--function", name).map((cells) => cells[2]);
      assertHas(words.join(), name === "Shop.ruined" ? "thrown away" : "deoptimised");
      assert.deepEqual(await texts(page, ".history > li p > b"), words);
    }
  }));

for (const name of ["hotspot-xml/ticket.xml", "openj9-vlog/ticket.vlog", "v8-trace/ticket.txt"]) {
  test(`the slowest compilations of ${name} are those of \`compiles\``, () =>
    report(fixture(name))("view=timeline", async (page) => {
      const slowest = json("compiles", fixture(name)).slowest.slice(0, 6);
      const links = page.locator('[aria-label="Slowest compilations"] button.name');
      assert.deepEqual(
        await links.evaluateAll((all) => all.map(({ title }) => title)),
        slowest.map((its) => its.function.name),
      );
      assert.deepEqual(
        await texts(page, '[aria-label="Slowest compilations"] td.faint'),
        slowest.map(({ level, osr }) => (osr ? `${level} OSR` : level)),
      );
    }));
}

const channelsOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

/** Each entry of a flame graph's legend, without its share. */
function pictureLegend(svg) {
  const entries = svg.matchAll(/rx="2" fill="(#\w+)"\/><text[^>]*>(.*?)(?: [\d.]+%)?</g);
  return [...entries].map(([, colour, label]) => `${label} rgb(${channelsOf(colour).join(", ")})`);
}

const pageLegend = (page) =>
  page
    .locator("footer .legend > span")
    .evaluateAll((all) => all.map((entry) => `${entry.textContent} ${entry.firstChild.style.background}`));

test("a user's activities have the colours of `flame`", () => {
  const words = [file("rules.folded", "a 3\nb 2\n"), "--rule", "db=^a", "--rule", "net=^b"];
  return report(...words)("view=flame", async (page) => {
    const legend = pictureLegend(jitlens("flame", ...words));
    assert.deepEqual(legend, ["db rgb(224, 134, 64)", "net rgb(64, 149, 197)"]);
    assert.deepEqual(await pageLegend(page), legend);
  });
});

for (const [colour, name] of [
  ["tier", "flame-html/shop.html"],
  ["module", "perf-script/node.perf.gz"],
]) {
  test(`each ${colour} has the colour of \`flame\``, () =>
    report(fixture(name))(`view=flame&colour=${colour}`, async (page) => {
      const legend = pictureLegend(jitlens("flame", fixture(name), "--colour", colour));
      assert.ok(legend.length > 2);
      assert.deepEqual(await pageLegend(page), legend);
    }));
}

test("a changed frame has the colour and the verdict of the picture of `diff`", () => {
  const same = "x;a 1000\nx;b 1000\nx;c 1000\n";
  const [before, after] = [file("1.folded", `${same}main;work 2000\n`), file("2.folded", `${same}main;work 7000\n`)];
  jitlens("diff", before, after, "-o", "change.svg");
  const svg = readFileSync(file("change.svg"), "utf8");
  return report(
    after,
    "--baseline",
    before,
  )("", async (page) => {
    for (const [name, depth, verdict] of [
      ["main", 1, "+250.0%, through a significant change in what it calls"],
      ["work", 2, "+250.0%, significant"],
    ]) {
      const [, remark, fill] = svg.match(`data-remark="([^"]*)"><title>${name} .*? fill="(#\\w+)"`);
      assert.equal(remark, verdict);
      assertHas(await tipAt(page, 0.3, depth), verdict);
      assert.deepEqual(await colourAt(page, 0.3, depth), channelsOf(fill));
    }
    await press(page, "Bottom up");
    assertHas(await tipAt(page, 0.3, 2), "main Before 40.0% 2,000 After 70.0% 7,000 +250.0%, significant");
    assertHas(jitlens("diff", before, after), await textOf(page, ".headline"));
  });
});

test("a recording shows the CPU time of `split`", () => {
  const input = fixture("manifest/model-written.json");
  return report(input)("", async (page) => {
    const rows = textTable("Where", "split", input).map(([name, share, time]) => `${name} ${share} ${time}`);
    assertHas(rows.join(), "compile 30.0% 600 ms");
    assert.deepEqual(await tableOf(page, "Where 2.00 s of CPU time went"), rows);
    assertHas(await textOf(page, "main"), "queued for a core for 200 ms");
  });
});

test("a finding has the line of `doctor`, with its place and size", () => {
  const input = file(
    "giant.folded",
    "JS:~main /a.js:1:1;JS:~giant /a.js:7:1 900\nJS:~main /a.js:1:1;JS:*small /a.js:2:1 100\n",
  );
  return report(input)("", async (page) => {
    const [headline] = await texts(page, ".finding b");
    assertHas(headline, "(a.js:7");
    assertHas(jitlens("doctor", input), `: ${headline}\n`);
  });
});

test("a log with no signatures gives its events to each overload that may be meant", () => {
  const stack = (frame) => `java 10 5.0: 1 cpu-clock:\n\t7f01 ${frame} (/tmp/perf-10.map)\n\n`;
  const samples = file("overloads.perf", stack("int Cart.add(int)") + stack("int Cart.add(long)"));
  const input = file("overloads.log", "    100    1       3       Cart::add (20 bytes)\n");
  return report(samples, input)("view=functions", async (page) => {
    await page.locator(".rows .row").first().click();
    assert.deepEqual(await texts(page, ".history > li p"), ["compiled tier 3 #1"]);
    assertHas(await textOf(page, "aside"), "does not tell this function from others");
  });
});
