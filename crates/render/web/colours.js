// The palette's colours, as boxes and bars need them in both themes.

/** @param {string} colour `#rrggbb`. */
const channelsOf = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
/** @param {number[]} channels */
const colourOf = (channels) => `#${channels.map((value) => Math.round(value).toString(16).padStart(2, "0")).join("")}`;

/** @param {string} from @param {string} to @param {number} share */
export function mix(from, to, share) {
  const ends = channelsOf(to);
  return colourOf(channelsOf(from).map((start, index) => start + (ends[index] - start) * share));
}

/** The same hue, with its strongest channel at least `least`: mixing in white would turn it grey. @param {string} colour */
export function lifted(colour, least = 190) {
  const channels = channelsOf(colour);
  return colourOf(channels.map((value) => value * Math.max(1, least / Math.max(1, ...channels))));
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
  if (!fill) fills.set(key, (fill = mix(lifted(colour, 200), "#ffffff", 0.22 + (shade % 4) * 0.05)));
  return fill;
}
