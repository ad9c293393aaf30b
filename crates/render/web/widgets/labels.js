// Fits a function's name into a box.

/** Measuring each label would take most of a frame's time. @type {Map<string, number>} */
const widths = new Map();

/** The start of `text` that fits. @param {CanvasRenderingContext2D} context @param {string} text @param {number} room */
function startOf(context, text, room) {
  let length = 0;
  for (const letter of text) {
    let width = widths.get(letter);
    if (width === undefined) widths.set(letter, (width = context.measureText(letter).width));
    if ((room -= width) < 0) break;
    length += letter.length;
  }
  return text.slice(0, length);
}

/**
 * Drops a method's types, then the outer scopes, then the end.
 * @param {CanvasRenderingContext2D} context @param {string} name @param {number} room
 */
export function fitted(context, name, room) {
  if (startOf(context, name, room) === name) return name;
  const bare = name.slice(0, 500).replace(/^[\w.$[\]]+ (?=[\w$]+\.[^ ]*\()|(?<=[\w>])\(.*/g, "");
  const scopes = /[ <[]/.test(bare.replace(/<(cl)?init>$/, "")) ? [bare] : bare.split(/(?<=\.|\/|::)/);
  const forms = [bare, scopes.slice(-2).join("")];
  if (/::$|^[A-Z].*\.$/.test(scopes.at(-2) ?? "")) forms.push(scopes[scopes.length - 1]);
  const whole = forms.find((form) => startOf(context, form, room) === form);
  if (whole) return whole;
  const start = startOf(context, forms[forms.length - 1], room - 10);
  return start.length > 1 ? `${start}…` : "";
}
