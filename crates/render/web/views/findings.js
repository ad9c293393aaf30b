// What `doctor` found.

import { el } from "#web/dom";
import { card, firstOf, notes, prose } from "#web/widgets/parts";
import { percent, plural } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Finding } from "#web/model/data" */

/** @param {App} app @param {Finding} finding @param {boolean} isBeside Whether it stands in its function's own panel. */
export function findingOf(app, { kind, row, share, headline, evidence, remedy }, isBeside) {
  const link = row !== null && !isBeside && app.link(row);
  return el(
    "article",
    "finding",
    el(
      "header",
      "",
      el("span", "badge bad", kind),
      link,
      share !== null && el("span", "faint", `touches ${percent(share)}`),
    ),
    el("p", "", el("b", "", prose(headline, false))),
    notes(evidence, false),
    el("p", "", prose(remedy)),
  );
}

/** @param {App} app */
export function findingsCard(app) {
  const { doctor } = app.report.answers;
  if (!doctor) return undefined;
  const { findings, unchecked } = doctor;
  const skipped = unchecked.map(({ kind, reason }) => `\`${kind}\`: ${reason}`);
  return card(
    "What to fix",
    app.isFiltered
      ? "for the whole run, whatever the filters"
      : findings.length > 0 && plural(findings.length, "finding"),
    findings.length > 0
      ? firstOf(findings, 3, (some) => some.map((finding) => findingOf(app, finding, false)))
      : el("p", "headline", skipped.length ? "Nothing found in what could be checked." : "Nothing found."),
    skipped.length > 0 &&
      el(
        "details",
        { open: findings.length ? "" : "open" },
        el("summary", "", `${plural(skipped.length, "check")} could not run`),
        notes(skipped),
      ),
  );
}
