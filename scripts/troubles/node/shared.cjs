// What the tasks have in common.
"use strict";

const isMended = process.argv[3] === "mended";

/**
 * @param {number} times
 * @param {(turn: number) => number} step
 * @returns {number}
 */
function repeat(times, step) {
  let sum = 0;
  for (let turn = 0; turn < times; turn++) sum = (sum + step(turn)) | 0;
  return sum;
}

module.exports = { isMended, repeat };
