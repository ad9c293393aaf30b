// How much is the program's, and how much the VM's.

import { el } from "#web/dom";
import { bar, card, firstOf, swatch, table } from "#web/widgets/parts";
import { amount, duration, measured, percent } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Child } from "#web/dom" */
/** @import { CpuSplit, Split } from "#web/model/data" */
/** @import { Slice } from "#web/model/slice" */

/** @typedef {{name: string, value: number, share: number, interval: [number, number] | null}} Activity */

/** @param {string} text */
const faint = (text, style = "") => el("span", `faint ${style}`, text);

/**
 * A bar and a table of the activities that have weight.
 * @param {App} app @param {Pick<Split, "metric" | "tiers">} split @param {Activity[]} all
 */
function shares({ report }, { metric, tiers }, all) {
  const activities = all.filter(({ value }) => value);
  /** @type {(Child | Child[])[][]} */
  const rows = [];
  const parts = [];
  for (const { name, value, share, interval } of activities) {
    const colour = report.activityColour(name);
    const range = interval && `${(interval[0] * 100).toFixed(1)}–${(interval[1] * 100).toFixed(1)}%`;
    parts.push({ share, colour, label: `${name} ${percent(share)}` });
    rows.push([[swatch(colour), name], el("b", "", percent(share)), range, amount(value, metric.unit)]);
    // The tiers divide the application, which is the first activity.
    for (const tier of name === all[0].name ? tiers : []) {
      rows.push([faint(tier.name, "nested"), faint(percent(tier.share)), "", faint(amount(tier.value, metric.unit))]);
    }
  }
  const intervals = activities.some(({ interval }) => interval) ? "95% interval" : "";
  const headings = ["Activity:fill", "Share:number", `${intervals}:number faint`, "Weight:number"];
  return [bar(parts, "stacked"), rows.length > 0 && table(headings, rows)];
}

/** @param {Split} split @param {string} ofRun */
function rulesOf({ rules }, ofRun) {
  const rows = rules.map(({ share, activity, rule }) => [percent(share), activity, el("code", "", rule)]);
  const list = firstOf(rows, 10, (some) => table([":number", ":", ":text"], some));
  return el("details", "", el("summary", "", `Which rule claimed how much${ofRun}`), list);
}

/** The split of the CPU time that was really used. @param {App} app @param {CpuSplit} split */
export function cpuCard(app, split) {
  return card(
    split.headline,
    app.isFiltered && "for the whole run, whatever the filters",
    shares(app, split, split.activities),
    split.remarks.map((remark) => el("p", "faint", remark)),
    rulesOf(split, ""),
  );
}

/** The split of the samples in a slice. @param {App} app @param {Slice} slice */
export function splitCard(app, slice) {
  const split = app.report.answers.measures[app.metric];
  const { isWhole, metric } = slice;
  const activities = split.activities.map(({ name, interval }, index) => {
    const value = slice.byActivity[index];
    return { name, value, share: slice.share(value), interval: isWhole ? interval : null };
  });
  const ofRun = isWhole ? "" : " in the whole run";
  const remarks = [
    !slice.sum && "There are no samples here.",
    !isWhole &&
      (metric.basis === "sampled" || split.tiers.length > 0) &&
      "Intervals and tiers are worked out for the whole run only.",
    ...split.remarks.map((remark) => (isWhole ? remark : `For the whole run: ${remark}`)),
  ];
  const unsampled = split.unsampled.map(({ activity, time_ns: time, share, origin }) => [
    [swatch(app.report.activityColour(activity)), activity],
    origin,
    share !== null && el("b", "", percent(share)),
    duration(time),
  ]);
  return card(
    `Where ${measured(slice.sum, metric)} went`,
    split.vms.length > 0 && `on ${split.vms.join(" and ")}`,
    shares(app, { metric, tiers: isWhole ? split.tiers : [] }, activities),
    remarks.map((remark) => remark && el("p", "faint", remark)),
    unsampled.length > 0 && [
      el("h3", "", `Outside the samples${ofRun}`),
      table([":", ":text faint", ":number", ":number"], unsampled),
    ],
    rulesOf(split, ofRun),
  );
}
