// Joins the report and the user's state: what each view is given, and the one way to change what is shown.

import { el, remembered } from "#web/dom";
import { isIn } from "#web/model/events";
import { search } from "#web/model/search";
import { Slice } from "#web/model/slice";
import { numberIn, readState, writeState } from "#web/state";
import { placeOf, scoped } from "#web/widgets/parts";

/** @import { Report } from "#web/model/report" */
/** @import { Scope } from "#web/model/samples" */
/** @import { Outcome } from "#web/model/search" */
/** @import { Range } from "#web/model/slice" */
/** @import { State } from "#web/state" */

/** A part of the page. `update` is called on every change of state. @typedef {{element: HTMLElement, update: () => void}} Part */

export class App {
  onchange = () => {};
  /** Whether the state is from the URL, and not from an action. A view then shows it as it is, and adds nothing. */
  isRestored = true;
  /** @type {Outcome} */
  #outcome = { remark: "" };

  #rangeOf = remembered((/** @type {number | undefined} */ since, /** @type {number | undefined} */ until) =>
    since !== undefined && until !== undefined && since < until && this.report.axis ? { since, until } : undefined,
  );
  #scopeOf = remembered((/** @type {number} */ thread, /** @type {number} */ pid) => ({ thread, pid }));
  #sliceOf = remembered(this.#newSlice.bind(this));
  #callsOf = remembered(this.#newSlice.bind(this));
  #eventsIn = remembered((/** @type {Range | undefined} */ range) =>
    range ? this.report.events.filter((event) => isIn(event, range)) : this.report.events,
  );
  #searchFor = remembered((/** @type {string} */ text) => {
    this.#outcome = search(this.report.names, text, (outcome) => {
      this.#outcome = outcome;
      this.onchange();
    });
  });

  /** @param {Report} report */
  constructor(report) {
    this.report = report;
    this.state = readState(report.answers.start);
    addEventListener("popstate", () => {
      this.state = readState(report.answers.start);
      this.isRestored = true;
      this.onchange();
    });
  }

  /** @param {number} metric @param {Scope} scope @param {Range | undefined} range */
  #newSlice(metric, scope, range) {
    const { stacks, names, answers } = this.report;
    const [activities, exactTotals] = [answers.palette.activities.length, answers.measures[metric].exact_totals];
    return new Slice(stacks, this.report.samplesOf(metric), names.length, { activities, scope, range, exactTotals });
  }

  /** @param {Partial<State>} changes @param {boolean} isStep Whether Back should undo just this. */
  set(changes, isStep = true) {
    this.state = { ...this.state, ...changes };
    this.isRestored = false;
    writeState({ ...this.state, view: this.state.view || this.report.answers.views[0] }, isStep);
    this.onchange();
  }

  /** @param {number} row -1 for none. @param {Partial<State>} [more] Other changes of the same step. */
  select(row, isStep = true, more = {}) {
    this.set({ fn: row < 0 ? "" : `${row}`, node: "", line: "", ...more }, isStep);
  }

  get hasSource() {
    return this.report.answers.views.includes("source");
  }

  /** @param {number} row @param {number | null} [line] */
  showSource(row, line) {
    if (this.hasSource && row >= 0) this.select(row, true, { view: "source", line: `${line ?? ""}` });
  }

  /** @param {Range | undefined} range */
  setRange(range, isStep = true) {
    const { axis } = this.report;
    if (!range || !axis || (range.since <= axis.since && range.until >= axis.until))
      return this.set({ since: "", until: "" }, isStep);
    const [since, until] = [Math.max(range.since, axis.since), Math.min(range.until, axis.until)];
    if (since < until) this.set({ since: `${since}`, until: `${until}` }, isStep);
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

  get scope() {
    const pid = numberIn(this.state.process) ?? 0;
    return this.#scopeOf(this.thread, this.samples?.processes.has(pid) ? pid : 0);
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
    return this.thread >= 0 || this.scope.pid > 0 || this.range !== undefined;
  }

  get slice() {
    return this.samples && this.#sliceOf(this.metric, this.scope, this.range);
  }

  /** How often each row was called, if the input counts that. */
  get calls() {
    const { measures, calls } = this.report.answers;
    const metric = measures.findIndex((measure) => measure.metric.name === calls);
    return metric < 0 ? undefined : this.#callsOf(metric, this.scope, this.range).functions.self;
  }

  get outcome() {
    this.#searchFor(this.state.search);
    return this.#outcome;
  }

  get matches() {
    return this.outcome.matches;
  }

  /** The selected function's row, or -1. */
  get selected() {
    const row = numberIn(this.state.fn) ?? -1;
    return row in this.report.names ? row : -1;
  }

  /** A function's name, which selects it. @param {number} row @param {boolean} showsPlace By default, only a namesake's does. */
  link(row, showsPlace = this.report.ambiguous.has(row)) {
    const [name, place] = [this.report.names[row], this.report.answers.rows.places[row]];
    return el(
      "button",
      { class: "link name", type: "button", title: name, onclick: () => this.select(row) },
      scoped(name),
      showsPlace && place && placeOf(place, this.report.ambiguous.has(row)),
    );
  }
}
