// A small, steady program for scripts/false-alarms. Its argument multiplies the work of `price`.

const rounds = Number(process.argv[2]);

/** @param {number} seed @returns {string} */
function write(seed) {
  return Array.from({ length: 40 }, (_, line) => `item${(seed * 31 + line * 17) % 977}:${(seed + line) % 90}`).join();
}

/** @param {string} text @returns {{ name: string, count: number }[]} */
function parse(text) {
  return text.split(",").map((line) => {
    const colon = line.indexOf(":");
    return { name: line.slice(0, colon), count: Number(line.slice(colon + 1)) };
  });
}

/** @param {{ count: number }[]} lines @returns {number} */
function price(lines) {
  let total = 0;
  for (let step = 0; step < 30 * rounds; step++) {
    for (const line of lines) total = (total * 31 + line.count + step) % 1000003;
  }
  return total;
}

/** @param {{ name: string, count: number }[]} lines @param {Map<string, number>} stock */
function store(lines, stock) {
  lines.sort((a, b) => a.count - b.count);
  for (const line of lines) stock.set(line.name, (stock.get(line.name) ?? 0) + line.count);
}

const stock = new Map();
let sum = 0;
for (let seed = 0; seed < 40000; seed++) {
  const lines = parse(write(seed));
  sum += price(lines);
  store(lines, stock);
}
console.log(sum, stock.size);
