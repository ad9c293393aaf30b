// All that the page knows, with what follows from it whatever the user does.

import { lifted } from "#web/colours";
import { eventsOf } from "#web/model/events";
import { Samples } from "#web/model/samples";
import { Stacks } from "#web/model/stacks";

/** @import { Answers, Comparison, Saved } from "#web/model/data" */

export class Report {
  /** @type {Samples[]} */
  #samples = [];

  /** @param {Answers} answers @param {Saved} saved @param {Comparison | undefined} comparison */
  constructor(answers, saved, comparison) {
    const side = { saved, links: answers.links };
    this.answers = answers;
    this.side = side;
    this.comparison = comparison;
    this.names = answers.rows.names;
    this.sources = side.saved.sources;
    this.stacks = new Stacks(side);
    this.events = eventsOf(saved, answers.rows.of_function);
    this.hasTimedEvents = this.events.some((event) => event.time !== null);
    this.tiers = side.saved.tiers.map((tier, index) => ({
      label: side.saved.strings[tier.label - 1],
      rank: tier.rank,
      colour: lifted(answers.palette.tiers[index]),
    }));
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

  /** @param {number | null | undefined} id As the saved data numbers strings. */
  text(id) {
    return id ? this.side.saved.strings[id - 1] : "";
  }

  /** Lowest first. @template {[number, unknown]} T @param {T[]} entries Each starts with a tier's index. */
  byRank(entries) {
    return entries.toSorted(
      ([a], [b]) => (this.tiers[a]?.rank ?? Infinity) - (this.tiers[b]?.rank ?? Infinity) || a - b,
    );
  }
}
