// The top of the page: what was read, the tabs and the search box.

import { el, remembered } from "#web/dom";
import { showKeys } from "#web/keys";
import { sum } from "#web/model/samples";
import { switchTheme } from "#web/theme";
import { currentView, viewsOf } from "#web/views";
import { button } from "#web/widgets/parts";
import { baseName, percent, plural, printable } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Outcome } from "#web/model/search" */
/** @import { Slice } from "#web/model/slice" */

/** @param {string[]} paths */
function namesOf(paths) {
  // The files of a recording have names that say nothing, and their folder has the user's.
  const manifests = paths.filter((path) => baseName(path) === "manifest.json" && path !== "manifest.json");
  const folders = manifests.map((path) => path.slice(0, -"/manifest.json".length));
  const names = folders.length
    ? folders.map((folder) => folder.split(/[/\\]/).slice(-2).join("/"))
    : paths.map(baseName);
  return names.length > 3 ? `${names[0]} and ${names.length - 1} more` : names.join(", ");
}

/** @param {App} app */
export function header(app) {
  const { sources, comparison, answers } = app.report;
  // `tune` records into a temporary folder.
  const subject = answers.tuning
    ? `Tuning ${answers.processes.titles[0]?.[1] ?? ""}`
    : namesOf(sources.map(({ path }) => path));
  const title = (comparison ? `${namesOf(comparison.paths_before)} → ` : "") + subject;
  document.title = `${printable(title)} · jitlens`;

  const views = viewsOf(app);
  const tabs = views.map(({ id, title }) => el("button", { role: "tab", onclick: () => app.set({ view: id }) }, title));
  /** @param {KeyboardEvent} event */
  const onkeydown = ({ key, target, altKey }) => {
    const step = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[key];
    if (!step || altKey) return;
    const next = tabs[(tabs.findIndex((tab) => tab === target) + step) % tabs.length];
    next.click();
    next.focus();
  };

  const search = el("input", {
    type: "search",
    placeholder: "Search by regular expression  /",
    "aria-label": "Search",
    spellcheck: "false",
  });
  // Back undoes a whole search, and not each letter.
  search.addEventListener("input", () => app.set({ search: search.value }, !app.state.search || !search.value));
  const found = el("output", "faint");
  const describe = remembered((/** @type {Outcome} */ { matches, remark }, /** @type {Slice | undefined} */ slice) => {
    if (!matches) return remark;
    const share = slice && `${percent(slice.share(sum(slice.stacks.through(slice.self, matches.rows))))} matched`;
    return [share, plural(matches.count, "function"), remark].filter(Boolean).join(" · ");
  });

  const icon = (/** @type {string} */ label, /** @type {string} */ style, /** @type {() => void} */ onclick) =>
    el("button", { class: `icon ${style}`, title: label, "aria-label": label, onclick });
  // The first view lists the losses, and a page can open on another.
  const hasLosses = (comparison ?? answers).losses.length > 0;
  const lost = button("Some data was lost", () => app.set({ view: comparison ? "changes" : "overview" }), "badge bad");
  const element = el(
    "header",
    "top",
    el(
      "div",
      "title",
      el("span", "brand", "jitlens"),
      el("h1", { title }, title),
      hasLosses && lost,
      icon("Switch between light and dark (d)", "theme", switchTheme),
      icon("Keys (?)", "help", showKeys),
    ),
    el(
      "div",
      "tabs",
      el("nav", { role: "tablist", onkeydown }, tabs),
      app.report.names.length > 0 && el("div", "search", found, search),
    ),
  );

  // On a phone the tabs scroll. Waiting for the next frame spares a layout of the half-built page.
  const reveal = remembered((/** @type {string} */ current) =>
    requestAnimationFrame(() => tabs[views.findIndex(({ id }) => id === current)].scrollIntoView({ block: "nearest" })),
  );

  function update() {
    const current = currentView(app).id;
    views.forEach(({ id }, index) =>
      Object.assign(tabs[index], { ariaSelected: `${id === current}`, tabIndex: id === current ? 0 : -1 }),
    );
    reveal(current);
    if (search.value !== app.state.search) search.value = app.state.search;
    found.textContent = describe(app.outcome, app.slice);
  }
  return { element, update, search };
}
