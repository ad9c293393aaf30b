// All that the page knows, with what follows from it whatever the user does.

import { eventsOf } from "#web/model/events";
import { Samples } from "#web/model/samples";
import { Stacks } from "#web/model/stacks";
import { printable } from "#web/words";

/** @import { Answers, Comparison, Id, Place, Saved, Swatch } from "#web/model/data" */

export class Report {
  /** @type {Samples[]} */
  #samples = [];

  /** @param {Answers} answers @param {Saved} saved @param {Comparison | undefined} comparison */
  constructor(answers, saved, comparison) {
    const side = { saved, links: answers.links, processes: answers.processes };
    this.answers = answers;
    this.side = side;
    this.comparison = comparison;
    this.names = answers.rows.names.map(printable);
    this.ambiguous = new Set(answers.rows.ambiguous);
    this.sources = side.saved.sources;
    this.stacks = new Stacks(side);
    this.events = eventsOf(saved, answers);
    this.hasTimedEvents = this.events.some((event) => event.time !== null);
    /** The tiers at which something was compiled, lowest first. */
    this.levels = (answers.jit?.levels ?? []).flatMap(
      (level) => answers.palette.tiers.find(({ label }) => label === level) ?? [],
    );
    /** The whole recording, if anything in it has a time. */
    this.axis = answers.span ? { since: answers.span[0], until: answers.span[1] + 1 } : undefined;
  }

  /** @param {number} metric An index into the answers' measures. */
  samplesOf(metric) {
    return (this.#samples[metric] ??= new Samples(
      this.side,
      this.answers.measures[metric].metric,
      this.stacks.numbers,
    ));
  }

  /** A function's name, with its place if another has that name too. @param {number} row */
  label(row) {
    return this.ambiguous.has(row) ? `${this.names[row]} ${printable(this.answers.rows.places[row])}` : this.names[row];
  }

  /** `71 (tsc.js)`. @param {number} pid */
  processLabel(pid) {
    const title = this.answers.processes.titles.find(([its]) => its === pid)?.[1];
    return title ? `${pid} (${printable(title)})` : `${pid}`;
  }

  /** A position in machine code, then the calls that it was inlined through. @param {Id | null | undefined} position */
  placesAt(position) {
    /** @type {Place[]} */
    const places = [];
    const positions = this.answers.lines?.positions ?? [];
    for (let next = position; next; next = positions[next - 1].caller) places.push(positions[next - 1]);
    return places;
  }

  /** @param {Id | null | undefined} id */
  text(id) {
    return id ? this.side.saved.strings[id - 1] : "";
  }

  /** @param {Id | null | undefined} id @returns {Swatch | undefined} */
  tier(id) {
    return id ? this.answers.palette.tiers[id - 1] : undefined;
  }

  /** The row of a function, or -1. @param {Id | null | undefined} id */
  rowOf(id) {
    return id ? this.answers.rows.of_function[id - 1] : -1;
  }

  /** @param {string} name */
  activityColour(name) {
    const { activities, plain } = this.answers.palette;
    return activities.find(({ label }) => label === name)?.colour ?? plain;
  }
}
