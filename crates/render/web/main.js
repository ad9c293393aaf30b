// Unpacks the data and puts the page together.

import { App } from "#web/app";
import { detailPanel } from "#web/detail";
import { el, fill } from "#web/dom";
import { filterBar } from "#web/filters";
import { Place } from "#web/focus";
import { header } from "#web/header";
import { listenToKeys } from "#web/keys";
import { unpacked } from "#web/model/data";
import { Report } from "#web/model/report";
import { followSystemTheme } from "#web/theme";
import { currentView } from "#web/views";
import { hideTip } from "#web/widgets/tooltip";

/** @import { Part } from "#web/app" */

/** @param {App} app @param {HTMLElement} page */
function start(app, page) {
  const stage = el("main", { role: "tabpanel", tabindex: "-1" });
  const [top, filters, detail] = [header(app), filterBar(app), detailPanel(app)];
  fill(page, top.element, filters.element, el("div", "workspace", stage, detail.element));

  const place = new Place(stage);

  /** A view is made when it is first shown, and keeps its place afterwards. @type {Map<string, Part>} */
  const made = new Map();
  function draw() {
    hideTip();
    place.keepInSight(() => [top, filters, detail].forEach((part) => part.update()));
    const { id, title, make } = currentView(app);
    const view = made.get(id) ?? make(app);
    if (!made.has(id)) stage.append(view.element);
    made.set(id, view);
    for (const other of made.values()) other.element.hidden = other !== view;
    stage.ariaLabel = title;
    view.update();
  }
  app.onchange = () => place.keepFocus(draw);
  listenToKeys(app, place, top.search);
  draw();
}

followSystemTheme();
const page = /** @type {HTMLElement} */ (document.getElementById("page"));
unpacked
  .then((data) => start(new App(new Report(...data)), page))
  .catch((error) => {
    const advice =
      "The file may be cut or damaged, or this browser older than 2024. `jitlens FILE` reads it in a terminal.";
    fill(
      page,
      el("div", "empty", el("h2", "", "This report cannot be shown"), el("p", "", advice), el("p", "", `${error}`)),
    );
    throw error;
  });
