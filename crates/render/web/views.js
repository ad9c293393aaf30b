// The views. The answers say which of them the data supports.

import { changesView } from "#web/views/changes";
import { codeView } from "#web/views/code";
import { flameView } from "#web/views/flame";
import { functionsView } from "#web/views/functions";
import { orderView } from "#web/views/order";
import { overviewView } from "#web/views/overview";
import { sourceView } from "#web/views/source";
import { timelineView } from "#web/views/timeline";
import { treeView } from "#web/views/tree";
import { tuningView } from "#web/views/tuning";

/** @import { App } from "#web/app" */

/** @param {App} app */
export function viewsOf({ report }) {
  return [
    { id: "changes", title: "Changes", make: changesView },
    { id: "tuning", title: "Tuning", make: tuningView },
    { id: "overview", title: "Overview", make: overviewView },
    { id: "flame", title: "Flame graph", make: flameView },
    { id: "order", title: "Time order", make: orderView },
    { id: "tree", title: "Call tree", make: treeView },
    { id: "functions", title: "Functions", make: functionsView },
    { id: "source", title: "Source", make: sourceView },
    { id: "timeline", title: report.axis ? "Timeline" : "JIT", make: timelineView },
    { id: "code", title: "Instructions", make: codeView },
  ].filter(({ id }) => report.answers.views.includes(id));
}

/** @param {App} app */
export function currentView(app) {
  const views = viewsOf(app);
  return views.find(({ id }) => id === app.state.view) ?? views[0];
}
