// How much is the program's, and how much the VM's.

import { el } from "#web/dom";
import { bar, card, firstOf, swatch, table } from "#web/widgets/parts";
import { amount, duration, measured, percent } from "#web/words";

/** @import { App } from "#web/app" */
/** @import { Child } from "#web/dom" */
/** @import { Slice } from "#web/model/slice" */

/** @param {App} app @param {Slice} slice */
export function splitCard(app, slice) {
  const { measures, palette } = app.report.answers;
  const split = measures[app.metric];
  const { isWhole, metric } = slice;
  const parts = split.activities.map(({ name, interval }, index) => {
    const share = slice.share(slice.byActivity[index]);
    return {
      name,
      interval,
      share,
      weight: slice.byActivity[index],
      colour: palette.activities[index].colour,
      label: `${name} ${percent(share)}`,
    };
  });

  const hasIntervals = isWhole && parts.some(({ interval }) => interval);
  const faint = (/** @type {string} */ text, style = "") => el("span", `faint ${style}`, text);
  /** @type {(Child | Child[])[][]} */
  const rows = [];
  for (const { name, interval, share, weight, colour } of parts.filter((part) => part.weight)) {
    const range = hasIntervals && interval && `${(interval[0] * 100).toFixed(1)}–${(interval[1] * 100).toFixed(1)}%`;
    rows.push([[swatch(colour), name], el("b", "", percent(share)), range, amount(weight, metric.unit)]);
    for (const tier of isWhole && name === "application" ? split.tiers : []) {
      rows.push([faint(tier.name, "nested"), faint(percent(tier.share)), "", faint(amount(tier.value, metric.unit))]);
    }
  }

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
  const rules = (/** @type {typeof split.rules} */ some) =>
    table(
      [":number", ":", ":text"],
      some.map(({ share, activity, rule }) => [percent(share), activity, el("code", "", rule)]),
    );
  return card(
    `Where ${measured(slice.sum, metric)} went`,
    split.vms.length > 0 && `on ${split.vms.join(" and ")}`,
    bar(parts, "stacked"),
    rows.length > 0 &&
      table(
        ["Activity:fill", "Share:number", `${hasIntervals ? "95% interval" : ""}:number faint`, "Weight:number"],
        rows,
      ),
    remarks.map((remark) => remark && el("p", "faint", remark)),
    unsampled.length > 0 && [
      el("h3", "", `Outside the samples${ofRun}`),
      table([":", ":text faint", ":number", ":number"], unsampled),
    ],
    el("details", "", el("summary", "", `Which rule claimed how much${ofRun}`), firstOf(split.rules, 10, rules)),
  );
}
