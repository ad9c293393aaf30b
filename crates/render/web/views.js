// The views. The answers say which of them the data supports.

import { changesView } from "#web/views/changes";
import { codeView } from "#web/views/code";
import { flameView } from "#web/views/flame";
import { functionsView } from "#web/views/functions";
import { overviewView } from "#web/views/overview";
import { timelineView } from "#web/views/timeline";
import { treeView } from "#web/views/tree";

/** @import { App } from "#web/app" */

/** @param {App} app */
export function viewsOf({ report }) {
  return [
    { id: "changes", title: "Changes", make: changesView },
    { id: "overview", title: "Overview", make: overviewView },
    { id: "flame", title: "Flame graph", make: flameView },
    { id: "tree", title: "Call tree", make: treeView },
    { id: "functions", title: "Functions", make: functionsView },
    { id: "timeline", title: report.axis ? "Timeline" : "JIT", make: timelineView },
    { id: "code", title: "Instructions", make: codeView },
  ].filter(({ id }) => report.answers.views.includes(id));
}

/** @param {App} app */
export function currentView(app) {
  const views = viewsOf(app);
  return views.find(({ id }) => id === app.state.view) ?? views[0];
}
