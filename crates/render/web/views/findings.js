// What `doctor` found.

import { el } from "#web/dom";
import { card, firstOf, notes, prose } from "#web/widgets/parts";
import { plural } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Finding } from "#web/model/data" */

/** @param {Finding} finding @param {HTMLElement} [link] To its function. */
export function findingOf({ kind, headline, evidence, remedy }, link) {
  return el(
    "article",
    "finding",
    el("header", "", el("span", "badge bad", kind), link),
    el("p", "", el("b", "", prose(headline, false))),
    notes(evidence, false),
    el("p", "", prose(remedy)),
  );
}

/** @param {App} app */
export function findingsCard(app) {
  const { doctor } = app.report.answers;
  if (!doctor) return undefined;
  const { headline, findings, unchecked: skipped } = doctor;
  const linkTo = (/** @type {number | null} */ row) => (row === null ? undefined : app.link(row));
  return card(
    "What to fix",
    app.isFiltered ? "for the whole run, whatever the filters" : findings.length > 0 && headline,
    findings.length > 0
      ? firstOf(findings, 3, (some) => some.map((finding) => findingOf(finding, linkTo(finding.row))))
      : el("p", "headline", headline),
    skipped.length > 0 &&
      el(
        "details",
        { open: findings.length ? "" : "open" },
        el("summary", "", `${plural(skipped.length, "check")} could not run`),
        notes(skipped),
      ),
  );
}
