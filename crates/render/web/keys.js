// The keys that work anywhere, and the list of all keys.

import { el } from "#web/dom";
import { switchTheme } from "#web/theme";
import { currentView, viewsOf } from "#web/views";
import { button, table } from "#web/widgets/parts";

/** @import { App } from "#web/app" */

const KEYS = [
  ["1 … 7", "Go to a view"],
  ["/", "Search"],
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
  app.set(fn ? { fn: "" } : search ? { search: "" } : { since: "", until: "", thread: "" });
}

/** @param {App} app @param {HTMLElement} stage @param {HTMLInputElement} search */
export function listenToKeys(app, stage, search) {
  const focusView = () =>
    /** @type {HTMLElement} */ (
      stage.querySelector(":scope > :not([hidden]) [tabindex='0']") ?? stage.querySelector(":scope > :not([hidden])")
    ).focus();
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "/": () => search.select(),
    "?": showKeys,
    d: switchTheme,
    i: () => app.set({ calls: app.state.calls ? "" : "up", zoom: "", changed: "" }),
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
