// The one card that follows the pointer.

import { clamp, el, fill } from "#web/dom";

/** @import { Child } from "#web/dom" */

const OFFSET = 14;
const tip = el("div", { class: "tooltip", role: "tooltip", hidden: "hidden" });
document.body.append(tip);

/** @param {MouseEvent} event @param {(Child | Child[])[]} content */
export function showTip({ clientX: x, clientY: y }, ...content) {
  fill(tip, ...content).hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tip;
  const top = y + OFFSET + height > innerHeight ? y - OFFSET - height : y + OFFSET;
  tip.style.translate = `${clamp(x + OFFSET, 0, innerWidth - width - OFFSET)}px ${Math.max(0, top)}px`;
}

export function hideTip() {
  tip.hidden = true;
}
