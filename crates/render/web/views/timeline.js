// The split over time and the JIT's work, on one axis that is zoomed to the chosen range.

import { el, fill, remembered } from "#web/dom";
import { allTracks, legendOf, marksOf, mostBins } from "#web/tracks";
import { jitCard, troubleCards } from "#web/views/jit_cards";
import { card, legend, notes } from "#web/widgets/parts";
import { TimeChart } from "#web/widgets/time_chart";
import { duration } from "#web/words";

/** @import { App, Part } from "#web/app" */
/** @import { Bins } from "#web/widgets/time_chart" */

/** @param {App} app @returns {Part} */
export function timelineView(app) {
  const { answers, axis: whole } = app.report;
  const chart = new TimeChart("Timeline", 14, (range) => app.setRange(range));
  const [step, key, cards] = [el("span"), el("div"), el("div", "cards")];
  const limits = notes(answers.timeline_notes);
  const charted = card("Over time", step, chart.element, key);
  const element = el(
    "div",
    { class: "view sheet", tabindex: "-1" },
    charted,
    cards,
    limits && card("What this cannot show", undefined, limits),
  );

  /** @param {Bins} bins */
  function tracks(bins) {
    const all = allTracks(app, bins);
    fill(key, legend(legendOf(all)));
    step.textContent = `each bar is ${duration(bins.step)}; drag to zoom in`;
    return all;
  }
  const draw = remembered((/** @type {unknown[]} */ ..._changes) => {
    const axis = app.range ?? whole;
    charted.hidden = !axis || !(app.samples?.hasTimes || app.report.hasTimedEvents);
    if (axis) chart.show({ axis, marks: marksOf(app), mostBins: mostBins(app, axis), tracks });
    fill(cards, jitCard(app), troubleCards(app));
  });
  return { element, update: () => draw(app.slice, app.range, app.matches) };
}
