// Numbers as people read them, spelled as the command line spells them. The words for kinds and verdicts are not
// here: they come from Rust, in the answers.

/** @typedef {"count" | "nanoseconds" | "bytes"} Unit */

/** `1,234.5`. Starting `Intl` would delay the first picture. @param {number} value */
export function count(value) {
  const [whole, fraction] = `${Number.isInteger(value) ? value : Number(value.toPrecision(12))}`.split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
}

/** @param {number} value @param {string} noun */
export const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Only nothing prints as 0.0%, and only everything as 100.0%. @param {number} share */
export function percent(share) {
  const value = share * 100 || 0;
  if (value > 0 && value < 0.05) return "<0.1%";
  return value >= 99.95 && value < 100 ? ">99.9%" : `${value.toFixed(1)}%`;
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= step - 0.5 && unit + 1 < units.length; unit++) value /= step;
  const size = Math.abs(value);
  return `${value.toFixed(unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} nanos */
export const duration = (nanos) => scaled(nanos, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} size */
export const bytes = (size) => scaled(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @param {number} value @param {Unit} unit */
export const amount = (value, unit) => ({ count, nanoseconds: duration, bytes })[unit](value);

/** `1,200 samples`, `2.50 s of cpu-clock`. @param {number} value @param {{name: string, unit: Unit}} metric */
export const measured = (value, { name, unit }) => `${amount(value, unit)}${unit === "count" ? " " : " of "}${name}`;

/** A change in a share. @param {number} share */
export function signed(share) {
  const size = Math.abs(share * 100).toFixed(1);
  return `${size === "0.0" ? "" : share > 0 ? "+" : "−"}${size}%`;
}

/** @param {string} path */
export const baseName = (path) => path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);

/** A point on an axis, with the digits that tell it from one `step` away. @param {number} nanos @param {number} step */
export function moment(nanos, step) {
  const power = [9, 6, 3].find((its) => Math.max(Math.abs(nanos), step * 10) >= 10 ** its) ?? 0;
  const decimals = Math.max(0, power - Math.floor(Math.log10(step)));
  return nanos ? `${(nanos / 10 ** power).toFixed(Math.min(decimals, 9))} ${["ns", "µs", "ms", "s"][power / 3]}` : "0";
}

/** Escapes control characters, and those that reorder text, as the terminal does. @param {string} text */
export const printable = (text) =>
  text.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (sign) => ({ "\t": "\\t", "\n": "\\n", "\r": "\\r" })[sign] ?? `\\u{${sign.charCodeAt(0).toString(16)}}`,
  );

/** @param {string} word */
export const capitalised = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/** A name's outer scopes, and its end, which says most: `java.util.` and `Map.get`. @param {string} name */
export function scopedParts(name) {
  const scopes = /^(?:[\w$]+(?:\.|\/|::))+/.exec(name.slice(0, 300))?.[0] ?? "";
  const outer = scopes.replace(/[\w$]+(?:\.|\/|::)$/, "");
  return [outer, name.slice(outer.length)];
}
