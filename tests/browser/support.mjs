// Starts a browser, runs jitlens in a scratch folder, and watches each page for errors and requests.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const fixture = (name) => join(root, "tests/fixtures", name);

/** The folder of the inputs that `cargo test` writes with its writers of binary formats. */
export const written = process.env.JITLENS_WRITTEN;

const binary = resolve(process.env.JITLENS ?? join(root, "target/debug/jitlens"));
const scratch = mkdtempSync(join(tmpdir(), "jitlens-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** The path of `name` in the scratch folder, written first if there is `content`. */
export function file(name, content) {
  if (content !== undefined) writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

/** The standard output of a run in the scratch folder, which must succeed. */
export function jitlens(...words) {
  return execFileSync(binary, words, { cwd: scratch, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 30 });
}

/** `chromium`, or `firefox-esr`. */
const program = process.env.JITLENS_BROWSER ?? "chromium";
export const isFirefox = program.startsWith("firefox");

export function launch() {
  const places = process.env.PATH.split(delimiter).map((folder) => join(folder, program));
  const executablePath = places.find(existsSync);
  assert.ok(executablePath, `${program} is not on PATH`);
  // This channel drives a stock Firefox, through WebDriver BiDi. From 1.65 on, Playwright sends a command that the ESR lacks.
  if (isFirefox) return firefox.launch({ executablePath, channel: "moz-firefox" });
  // Chromium refuses to start as root with its sandbox on.
  return chromium.launch({ executablePath, chromiumSandbox: process.getuid?.() !== 0, args: ["--disable-quic"] });
}

/** Opens a file, which may end in a fragment, for `drive`. Fails if the page logs an error or asks for anything. */
export async function visit(browser, path, drive, { firstScript, ...options } = {}) {
  const [name, fragment] = path.split("#");
  const url = pathToFileURL(name).href;
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...options });
  const faults = [];
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => dialog.dismiss().then(() => faults.push("a dialog opened")));
  page.on("request", (request) => {
    if (request.url().split("#")[0] !== url && !request.url().startsWith("data:")) faults.push(request.url());
  });
  try {
    if (firstScript) await page.addInitScript(firstScript);
    await page.goto(fragment ? `${url}#${fragment}` : url);
    await drive(page);
  } finally {
    await page.close();
    assert.deepEqual(faults, []);
  }
}

/** Waits until an element has just this text. */
export async function waitForText(page, selector, text) {
  const has = ([selector, text]) => document.querySelector(selector)?.textContent === text;
  await page.waitForFunction(has, [selector, text], { timeout: 15_000, polling: 50 }).catch(() => {});
  assert.equal(await page.textContent(selector), text);
}
