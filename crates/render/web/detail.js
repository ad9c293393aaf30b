// The panel beside every view: all that is known about the selected function.

import { el, fill, remembered } from "#web/dom";
import { callsTo, historyOf } from "#web/history";
import { Heat, NO_LINE } from "#web/model/lines";
import { currentView } from "#web/views";
import { effectOf } from "#web/views/changes";
import { findingOf, sourceLinks } from "#web/views/findings";
import { kindOf, listing } from "#web/widgets/listing";
import { bar, button, figure, firstOf, legend, table } from "#web/widgets/parts";
import { amount, count, percent } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Child } from "#web/dom" */
/** @import { Slice } from "#web/model/slice" */

/** @param {string} title @param {(Child | Child[])[]} content */
const section = (title, ...content) => el("section", { "aria-label": title }, el("h3", "", title), ...content);

/** Each leads to the view of the source. @param {App} app @param {Slice} slice @param {number} row */
function hotLines(app, slice, row) {
  const texts = new Map(app.report.answers.excerpts?.find((its) => its.row === row)?.lines);
  const lines = new Heat(app.report, slice, row).total.sorted().filter(([line]) => line !== NO_LINE);
  const rows = lines
    .slice(0, 3)
    .map(([line, weight]) => [
      button(`line ${line}`, () => app.showSource(row, line), "link"),
      texts.has(line) && el("span", "text", texts.get(line)?.trim()),
      percent(slice.share(weight)),
    ]);
  return rows.length > 0 && section("Hottest lines", table([":", ":name", ":number"], rows));
}

/** @param {App} app @param {Slice} slice @param {number} row */
function weights(app, slice, row) {
  const { report } = app;
  const [self, total] = [slice.functions.self[row], slice.functions.total[row]];
  if (!total)
    return [el("p", "faint", app.isFiltered ? "It is in no sample of this selection." : "It is in no sample.")];
  const { rows, palette } = report.answers;
  const { callers, callees, tiers } = slice.around(row, rows.of_function, palette.by_tier?.of_frame);
  const spelled = (/** @type {number} */ weight) => amount(weight, slice.metric.unit);
  const neighbours = (/** @type {[number, number][]} */ some) =>
    table(
      [":name", ":number faint", ":number"],
      some.map(([other, weight]) => [app.link(other), spelled(weight), percent(slice.share(weight))]),
    );
  const parts = (palette.by_tier?.paints ?? []).flatMap(({ label, colour }, tier) => {
    const share = tiers.get(tier) / self;
    return share > 0 ? [{ share, colour, label: `${label} ${percent(share)}` }] : [];
  });
  return [
    el(
      "div",
      "figures",
      figure("Self", percent(slice.share(self)), spelled(self)),
      figure("Total", percent(slice.share(total)), spelled(total)),
      app.calls && figure("Calls", count(app.calls[row])),
    ),
    app.hasSource && hotLines(app, slice, row),
    parts.length > 0 && section("Self by tier", bar(parts, "stacked"), legend(parts)),
    callers.length > 0 && section("Callers", firstOf(callers, 5, neighbours)),
    callees.length > 0 && section("Callees", firstOf(callees, 5, neighbours)),
  ];
}

/** @param {App} app @param {number} row */
function changeOf({ report: { comparison } }, row) {
  const change = comparison?.functions.find((its) => its.row === row);
  if (!comparison || !change) return undefined;
  const shares = `${percent(change.before_share)} before, ${percent(change.after_share)} after: `;
  return section(
    "Change in self weight",
    el("p", "", shares, effectOf(change), !change.significant && `, ${comparison.words.within_noise}`),
  );
}

/** @param {App} app @param {number} row */
function sections(app, row) {
  const { slice, eventRange: range, report } = app;
  const { rows, doctor, jit, code } = report.answers;
  const close = el("button", {
    class: "icon close",
    "aria-label": "Close",
    title: "Close (Esc)",
    onclick: () => app.select(-1),
  });
  const findings = doctor?.findings.filter((its) => its.row === row) ?? [];
  const listings = code?.listings.filter((its) => its.row === row && its.instructions.length) ?? [];
  const ofRun = app.isFiltered ? ", for the whole run" : "";
  const calls = callsTo(app, row);
  const noHistory = el("p", "faint", `The log has no event of it${range ? " in this range" : ""}.`);
  const annotated = (/** @type {typeof listings} */ some) =>
    some.flatMap((its) => [el("p", "faint", `${count(its.count)} executed · ${kindOf(its)}`), listing(its)]);
  return [
    el(
      "header",
      "",
      el(
        "div",
        "",
        el("h2", "", report.names[row]),
        el("p", { class: "faint", title: rows.paths[row] }, rows.places[row]),
        app.hasSource && button("Source", () => app.showSource(row), "link"),
      ),
      close,
    ),
    ...(slice ? weights(app, slice, row) : []),
    changeOf(app, row),
    findings.length > 0 &&
      section(
        `Findings${ofRun}`,
        findings.map((finding) => findingOf(finding, ...sourceLinks(app, finding))),
      ),
    jit && section("Compile history", historyOf(app, jit, row) ?? noHistory),
    calls && section("Inlining of calls to it", calls),
    listings.length > 0 && section(`Instructions${ofRun}`, firstOf(listings, 2, annotated)),
  ];
}

/** @param {App} app @returns {Part} */
export function detailPanel(app) {
  const element = el("aside", { "aria-label": "Selected function", tabindex: "-1" });
  const draw = remembered((/** @type {number} */ row, /** @type {unknown[]} */ ..._changes) => {
    const hadFocus = element.contains(document.activeElement);
    element.hidden = row < 0;
    fill(element, row >= 0 && sections(app, row)).scrollTop = 0;
    if (hadFocus && row >= 0) element.focus();
  });
  // The view of the source is about the selected function already, and needs the room.
  const update = () => draw(currentView(app).id === "source" ? -1 : app.selected, app.slice, app.range);
  return { element, update };
}
