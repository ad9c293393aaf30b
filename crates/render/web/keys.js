// The keys that work anywhere, and the list of all keys.

import { el } from "#web/dom";
import { switchTheme } from "#web/theme";
import { currentView, viewsOf } from "#web/views";
import { button, table } from "#web/widgets/parts";

/** @import { App } from "#web/app" */
/** @import { Place } from "#web/focus" */

const KEYS = [
  ["1 … 9", "Go to a view"],
  ["/", "Search"],
  ["n N", "Go to the next or the previous match, or hot instruction"],
  ["s", "Show the selected function's source, as Ctrl and a click on a box do"],
  ["i", "Invert: top down or bottom up"],
  ["d", "Light or dark"],
  ["Esc", "Undo the zoom, then the selection, the search and the filters"],
  ["← ↑ ↓ →", "Move in a graph or table; fold a tree; on the time axis, move, narrow or widen the range"],
  ["Enter", "Zoom to a box, as a click does"],
  ["Space", "Select a box and keep the zoom, as Shift and a click do"],
  ["*", "Unfold a tree's heaviest path"],
];

export function showKeys() {
  const rows = KEYS.map(([keys, effect]) => [
    keys.split(" ").map((key) => (key === "…" ? " … " : el("kbd", "", key))),
    effect,
  ]);
  const dialog = el(
    "dialog",
    { "aria-label": "Keys", onclose: () => dialog.remove() },
    el("h2", "", "Keys"),
    table([":", ":text"], rows),
  );
  dialog.append(button("Close", () => dialog.close()));
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {App} app */
function stepOut(app) {
  const { fn, search } = app.state;
  const zoom = /** @type {Record<string, "zoom" | "changed">} */ ({ flame: "zoom", changes: "changed" })[
    currentView(app).id
  ];
  if (app.state[zoom]) return app.set({ [zoom]: "" });
  if (fn && currentView(app).id !== "source") return app.select(-1);
  app.set(search ? { search: "" } : { since: "", until: "", thread: "", process: "" });
}

/** @param {App} app @param {Place} place @param {HTMLInputElement} search */
export function listenToKeys(app, place, search) {
  const focusView = () => place.focusView();
  /** @param {"next" | "previous"} way */
  function step(way) {
    const control = place.stage.querySelector(`:scope > :not([hidden]) .stepper:not([hidden]) .${way}`);
    if (control instanceof HTMLElement) control.click();
  }
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "/": () => search.select(),
    "?": showKeys,
    d: switchTheme,
    n: () => step("next"),
    N: () => step("previous"),
    s: () => app.showSource(app.selected),
    i: () => app.set({ calls: app.state.calls ? "" : "up", zoom: "", changed: "", node: "" }),
    Escape: () => stepOut(app),
  };
  viewsOf(app).forEach(({ id }, index) => {
    actions[index + 1] = () => {
      app.set({ view: id });
      focusView();
    };
  });
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    const isTyping = event.target === search || event.target instanceof HTMLSelectElement;
    const leavesSearch =
      event.target === search && (event.key === "Enter" || (event.key === "Escape" && !search.value));
    const action = leavesSearch ? focusView : isTyping ? undefined : actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  });
}
