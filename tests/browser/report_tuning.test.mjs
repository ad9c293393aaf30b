// The page that `tune` writes.

import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { test } from "node:test";
import { assertHas, browser, tableOf, textOf, texts } from "./report.mjs";
import { file, jitlens, visit } from "./support.mjs";

const RULES = `[[vm]]
name = "Mock"
[[vm.runtime]]
name = "Mock"
programs = ["vm"]
variables = ["MOCK_OPTIONS"]
[[vm.runtime.setting]]
id = "quick"
flags = ["-quick"]
price = "It costs <b>nothing</b>."
`;

test("it opens on the verdict, and has the tables of the text", () => {
  chmodSync(file("vm", '#!/bin/sh\n[ -n "$MOCK_OPTIONS" ] || sleep 0.2\n'), 0o755);
  const flags = ["--rules", file("mock.toml", RULES), "--budget", "19s", "--pairs", "6", "--cache-dir", file("cache")];
  const text = jitlens("tune", ...flags, "-o", "tuned.html", "--", "./vm").replace(/\s+/g, " ");
  return visit(browser, file("tuned.html"), async (page) => {
    await page.waitForSelector("main");
    assertHas(text, await textOf(page, ".headline"));
    assertHas(await textOf(page, "pre"), 'MOCK_OPTIONS="-quick');
    assertHas((await texts(page, ".card"))[0], "It costs <b>nothing</b>.");
    const trials = await tableOf(page, "Trials");
    assert.equal(trials.length, 2);
    for (const trial of trials) assertHas(text, trial);
  });
});
