// A shop that takes orders for 16 days, with two faults that only the VM knows about.
//
// `discount` has a new offer each day, so its optimised code is thrown away each morning. `receipt` makes an object
// for every item, and the shop keeps them just long enough for the collector to have to copy them.

function discount(day, cents) {
  if (day === 0) return cents - ((cents / 7) | 0);
  if (day === 1) return cents - ((cents / 8) | 0);
  if (day === 2) return cents - ((cents / 9) | 0);
  if (day === 3) return cents - ((cents / 10) | 0);
  if (day === 4) return cents - ((cents / 11) | 0);
  if (day === 5) return cents - ((cents / 12) | 0);
  if (day === 6) return cents - ((cents / 13) | 0);
  if (day === 7) return cents - ((cents / 14) | 0);
  if (day === 8) return cents - ((cents / 15) | 0);
  if (day === 9) return cents - ((cents / 16) | 0);
  if (day === 10) return cents - ((cents / 17) | 0);
  if (day === 11) return cents - ((cents / 18) | 0);
  if (day === 12) return cents - ((cents / 19) | 0);
  if (day === 13) return cents - ((cents / 20) | 0);
  if (day === 14) return cents - ((cents / 21) | 0);
  if (day === 15) return cents - ((cents / 22) | 0);
  return cents;
}

function receipt(prices) {
  const lines = [];
  for (let item = 0; item < prices.length; item++) lines.push({ item, cents: prices[item], notes: [item] });
  return lines;
}

const basket = Array.from({ length: 200 }, (_, item) => 99 + ((item * 7919) % 5000));
const recent = new Array(2000).fill(null);
let orders = 0;

function trade(day) {
  const offer = discount.bind(null, day);
  for (const closing = Date.now() + 150; Date.now() < closing; ) {
    recent[orders++ % recent.length] = receipt(basket.map(offer));
  }
}

for (let day = 0; day < 16; day++) trade(day);
console.log("the shop is closed");
