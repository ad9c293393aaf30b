// Counts the distinct visitors of each page in a made-up access log. The README finds and mends its slow line.

/** @param {number} count @returns {string[]} */
function accessLog(count) {
  const lines = [];
  for (let request = 0; request < count; request++) {
    lines.push(`visitor-${(request * 7919) % 9001} GET /page/${request % 4}`);
  }
  return lines;
}

/** @param {string[]} visitors @returns {string[]} */
function distinct(visitors) {
  const seen = [];
  for (const visitor of visitors) if (!seen.includes(visitor)) seen.push(visitor);
  return seen;
}

/** @type {Map<string, string[]>} */
const visitorsByPage = new Map();
for (const line of accessLog(100_000)) {
  const [visitor, , page] = line.split(" ");
  if (!visitorsByPage.has(page)) visitorsByPage.set(page, []);
  visitorsByPage.get(page).push(visitor);
}
for (const [page, visitors] of visitorsByPage) console.log(page, distinct(visitors).length);
