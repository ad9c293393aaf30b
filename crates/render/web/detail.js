// The panel beside every view: all that is known about the selected function.

import { el, fill, remembered } from "#web/dom";
import { callsTo, historyOf } from "#web/history";
import { effectOf } from "#web/views/changes";
import { findingOf } from "#web/views/findings";
import { kindOf, listing } from "#web/widgets/listing";
import { bar, figure, firstOf, legend, table } from "#web/widgets/parts";
import { amount, count, percent } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Child } from "#web/dom" */
/** @import { Slice } from "#web/model/slice" */

/** @param {string} title @param {(Child | Child[])[]} content */
const section = (title, ...content) => el("section", { "aria-label": title }, el("h3", "", title), ...content);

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
    ),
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
        el("p", { class: "faint", title: rows.modules[row] }, rows.places[row]),
      ),
      close,
    ),
    ...(slice ? weights(app, slice, row) : []),
    changeOf(app, row),
    findings.length > 0 &&
      section(
        `Findings${ofRun}`,
        findings.map((finding) => findingOf(finding)),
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
    if (hadFocus) element.focus();
  });
  return { element, update: () => draw(app.selected, app.slice, app.range) };
}
