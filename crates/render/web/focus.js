// Keeps the user's place while the page changes under them: the keyboard's focus, and what they have just clicked.

/** @param {Element | null | undefined} element @returns {element is HTMLElement} */
const isUsable = (element) =>
  element instanceof HTMLElement && element !== document.body && element.checkVisibility({ visibilityProperty: true });

export class Place {
  /** What last had the focus or a click in a view. @type {HTMLElement | undefined} */
  #last;

  /** @param {HTMLElement} stage It holds the views. */
  constructor(stage) {
    this.stage = stage;
    for (const type of ["focusin", "pointerdown"]) {
      stage.addEventListener(type, ({ target }) => (this.#last = /** @type {HTMLElement} */ (target)));
    }
  }

  /** Gives the focus to the main control of the view that is shown. */
  focusView() {
    const view = this.stage.querySelector(":scope > :not([hidden])");
    const controls = view?.matches(".sheet") ? [] : ["[data-main]", "[tabindex='0']"];
    [...controls.map((selector) => view?.querySelector(selector)), view].find(isUsable)?.focus({ preventScroll: true });
  }

  /** When the panel opens or closes, the cards move. What was clicked stays where it is. @param {() => void} change */
  keepInSight(change) {
    const [anchor, sheet] = [this.#last, this.#last?.closest(".sheet")];
    if (!sheet || !isUsable(anchor)) return change();
    const [{ top }, { clientWidth, clientHeight }] = [anchor.getBoundingClientRect(), this.stage];
    change();
    if (clientWidth === this.stage.clientWidth && clientHeight === this.stage.clientHeight) return;
    sheet.scrollTop += anchor.getBoundingClientRect().top - top;
    if (anchor.matches("button, button *")) anchor.scrollIntoView({ block: "nearest" });
  }

  /** If what had the focus goes, it returns to the view. @param {() => void} change */
  keepFocus(change) {
    const hadFocus = isUsable(document.activeElement);
    change();
    if (!hadFocus || isUsable(document.activeElement)) return;
    if (isUsable(this.#last) && this.#last.tabIndex >= 0) this.#last.focus({ preventScroll: true });
    else this.focusView();
  }
}
