// What `doctor` found.

import { el } from "#web/dom";
import { button, card, firstOf, notes, prose } from "#web/widgets/parts";
import { plural } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Finding } from "#web/model/data" */

/** @param {Finding} finding @param {HTMLElement[]} links To its function and its line. */
export function findingOf({ kind, headline, evidence, remedy }, ...links) {
  return el(
    "article",
    "finding",
    el("header", "", el("span", "badge bad", kind), links),
    el("p", "", el("b", "", prose(headline, false))),
    notes(evidence, false),
    el("p", "", prose(remedy)),
  );
}

/** None if there is no view of the source. @param {App} app @param {Finding} finding */
export function sourceLinks(app, { row, line }) {
  if (row === null || !app.hasSource) return [];
  return [button(line ? `Source, line ${line}` : "Source", () => app.showSource(row, line), "link to-source")];
}

/** @param {App} app */
export function findingsCard(app) {
  const { doctor } = app.report.answers;
  if (!doctor) return undefined;
  const { headline, findings, unchecked: skipped } = doctor;
  /** @param {Finding} its */
  const linked = (its) =>
    its.row === null ? findingOf(its) : findingOf(its, app.link(its.row), ...sourceLinks(app, its));
  return card(
    "What to fix",
    app.isFiltered ? "for the whole run, whatever the filters" : findings.length > 0 && headline,
    findings.length > 0 ? firstOf(findings, 3, (some) => some.map(linked)) : el("p", "headline", headline),
    skipped.length > 0 &&
      el(
        "details",
        { open: findings.length || skipped.length > 3 ? "" : "open" },
        el("summary", "", `${plural(skipped.length, "check")} could not run`),
        notes(skipped),
      ),
  );
}
