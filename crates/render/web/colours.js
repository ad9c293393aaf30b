// The palette's colours, as boxes and bars need them in each theme.

/** @param {string} from @param {string} to @param {number} share */
export function mix(from, to, share) {
  const channel = (/** @type {number} */ at) => {
    const [a, b] = [from, to].map((colour) => parseInt(colour.slice(at, at + 2), 16));
    return Math.round(a + (b - a) * share)
      .toString(16)
      .padStart(2, "0");
  };
  return `#${channel(1)}${channel(3)}${channel(5)}`;
}

/** @type {Map<string, string>} */
const fills = new Map();

/**
 * A colour made light enough to write on. `shade` tells neighbours of one colour apart.
 * @param {string} colour @param {number} [shade] Any whole number.
 */
export function fillOf(colour, shade = 1) {
  const key = `${colour}${shade % 4}`;
  let fill = fills.get(key);
  if (!fill) {
    const isDark = parseInt(colour.slice(3, 5), 16) < 0x80;
    fills.set(key, (fill = mix(colour, "#ffffff", (isDark ? 0.38 : 0.2) + (shade % 4) * 0.05)));
  }
  return fill;
}
