// Joins the report and the user's state: what each view is given, and the one way to change what is shown.

import { el, remembered } from "#web/dom";
import { isIn } from "#web/model/events";
import { search } from "#web/model/search";
import { Slice } from "#web/model/slice";
import { numberIn, readState, writeState } from "#web/state";
import { scoped } from "#web/widgets/parts";

/** @import { Report } from "#web/model/report" */
/** @import { Range } from "#web/model/slice" */
/** @import { State } from "#web/state" */

/** A part of the page. `update` is called on every change of state. @typedef {{element: HTMLElement, update: () => void}} Part */

export class App {
  onchange = () => {};

  #rangeOf = remembered((/** @type {number | undefined} */ since, /** @type {number | undefined} */ until) =>
    since !== undefined && until !== undefined && since < until && this.report.axis ? { since, until } : undefined,
  );
  #sliceOf = remembered(
    (/** @type {number} */ metric, /** @type {number} */ thread, /** @type {Range | undefined} */ range) => {
      const { stacks, names, answers } = this.report;
      const options = {
        activities: answers.palette.activities.length,
        thread,
        range,
        exactTotals: answers.measures[metric].exact_totals,
      };
      return new Slice(stacks, this.report.samplesOf(metric), names.length, options);
    },
  );
  #eventsIn = remembered((/** @type {Range | undefined} */ range) =>
    range ? this.report.events.filter((event) => isIn(event, range)) : this.report.events,
  );
  #matchesOf = remembered((/** @type {string} */ text) => search(this.report.names, text));

  /** @param {Report} report */
  constructor(report) {
    this.report = report;
    this.state = readState(report.answers.start);
    addEventListener("popstate", () => {
      this.state = readState(report.answers.start);
      this.onchange();
    });
  }

  /** @param {Partial<State>} changes @param {boolean} isStep Whether Back should undo just this. */
  set(changes, isStep = true) {
    this.state = { ...this.state, ...changes };
    writeState({ ...this.state, view: this.state.view || this.report.answers.views[0] }, isStep);
    this.onchange();
  }

  /** @param {number} row -1 for none. */
  select(row, isStep = true) {
    this.set({ fn: row < 0 ? "" : `${row}` }, isStep);
  }

  /** @param {Range | undefined} range */
  setRange(range) {
    const { axis } = this.report;
    if (!range || !axis || (range.since <= axis.since && range.until >= axis.until))
      return this.set({ since: "", until: "" });
    const [since, until] = [Math.max(range.since, axis.since), Math.min(range.until, axis.until)];
    if (since < until) this.set({ since: `${since}`, until: `${until}` });
  }

  /** An index into the answers' measures. */
  get metric() {
    return Math.max(
      0,
      this.report.answers.measures.findIndex(({ metric }) => metric.name === this.state.metric),
    );
  }

  /** Absent if the input has no stacks. */
  get samples() {
    return this.report.answers.measures.length ? this.report.samplesOf(this.metric) : undefined;
  }

  /** An index into the samples' threads, or -1 for all. */
  get thread() {
    return this.state.thread ? (this.samples?.threads.findIndex(({ name }) => name === this.state.thread) ?? -1) : -1;
  }

  get range() {
    return this.#rangeOf(numberIn(this.state.since), numberIn(this.state.until));
  }

  /** A log with no times is not filtered, where it would otherwise look empty. */
  get eventRange() {
    return this.report.hasTimedEvents ? this.range : undefined;
  }

  /** The JIT's events in that range. */
  get events() {
    return this.#eventsIn(this.eventRange);
  }

  get isFiltered() {
    return this.thread >= 0 || this.range !== undefined;
  }

  get slice() {
    return this.samples && this.#sliceOf(this.metric, this.thread, this.range);
  }

  get matches() {
    return this.#matchesOf(this.state.search);
  }

  /** The selected function's row, or -1. */
  get selected() {
    const row = numberIn(this.state.fn) ?? -1;
    return row in this.report.names ? row : -1;
  }

  /** A function's name, which selects it. @param {number} row */
  link(row) {
    const name = this.report.names[row];
    return el(
      "button",
      { class: "link name", type: "button", title: name, onclick: () => this.select(row) },
      scoped(name),
    );
  }
}
