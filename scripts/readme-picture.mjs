// Draws the README's picture: the report of the example that it mends, at the line that the finding names.
//
//     cargo build && node scripts/readme-picture.mjs

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { file, jitlens, launch, root, visit } from "../tests/browser/support.mjs";

const source = "visitors.js";
file(source, readFileSync(join(root, "examples/node", source)));
jitlens("record", "-o", "before", "--", "node", source);
jitlens("report", "before", "--sources", "-o", "report.html");

const browser = await launch();
await visit(
  browser,
  file("report.html"),
  async (page) => {
    await page.locator(".finding .to-source").first().click();
    await page.getByText("const seen").waitFor();
    await page.screenshot({ path: join(root, "docs/images/report.png") });
  },
  { viewport: { width: 1280, height: 760 } },
);
await browser.close();
