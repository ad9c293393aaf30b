// Tasks for the troubles with Node's library.
"use strict";
const childProcess = require("child_process");
const { Console } = require("console");
const crypto = require("crypto");
const fs = require("fs");
const os = require("os");
const util = require("util");
const vm = require("vm");
const { isMended, repeat } = require("./shared.cjs");

/** @type {Record<string, () => number>} */
module.exports = {
  "structured-clone"() {
    const point = { x: 1, y: 2, tags: ["a", "b"] };
    return repeat(600000, function copy() {
      return (isMended ? { ...point, tags: [...point.tags] } : structuredClone(point)).x;
    });
  },
  "buffer-regrown"() {
    const chunk = Buffer.alloc(1024);
    /** @type {Buffer[]} */
    const chunks = [];
    let body = Buffer.alloc(0);
    repeat(2200, function receive() {
      if (isMended) return chunks.push(chunk);
      body = Buffer.concat([body, chunk]);
      return body.length;
    });
    return Buffer.concat([body, ...chunks]).length;
  },
  "environment-read"() {
    const { HOME } = process.env;
    return repeat(3000000, function isAtHome() {
      return Number((isMended ? HOME : process.env.HOME) === "/");
    });
  },
  "contexts-created"() {
    const script = new vm.Script("price * 2");
    const context = vm.createContext({ price: 0 });
    return repeat(2500, function evaluate(price) {
      if (!isMended) return script.runInNewContext({ price });
      context.price = price;
      return script.runInContext(context);
    });
  },
  "context-globals"() {
    const loop = "for (let i = 0; i < 5000000; i++) sum += Math.abs(i & 7); return sum;";
    const source = `(function total(${isMended ? "Math" : ""}) { let sum = 0; ${loop} })(Math)`;
    return vm.runInNewContext(source, {}, { filename: "rule.js" });
  },
  "processes-spawned"() {
    const system = () => childProcess.execFileSync("uname").length;
    const kept = system();
    return repeat(400, () => (isMended ? kept : system()));
  },
  "logging-in-bulk"() {
    const fd = fs.openSync(os.devNull, "w");
    const { Writable } = require("stream");
    const write = (/** @type {Buffer} */ chunk, /** @type {any} */ _, /** @type {any} */ done) =>
      done(null, fs.writeSync(fd, chunk));
    const { log } = new Console(new Writable({ write }));
    /** @type {string[]} */
    let lines = [];
    return repeat(300000, function report(id) {
      if (!isMended) log({ id });
      else if (lines.push(`{ id: ${id} }`) === 1000) {
        log(lines.join("\n"));
        lines = [];
      }
      return 1;
    });
  },
  "small-file-calls"() {
    const fd = fs.openSync(os.devNull, "w");
    let pending = "";
    return repeat(1500000, function save(turn) {
      if (!isMended) return fs.writeSync(fd, `${turn & 255}\n`);
      pending += `${turn & 255}\n`;
      if (pending.length > 16000) pending = pending.slice(fs.writeSync(fd, pending));
      return 1;
    });
  },
  "random-bytes"() {
    return repeat(200000, function newId() {
      return (isMended ? crypto.randomUUID() : crypto.randomBytes(16).toString("hex")).length;
    });
  },
  "blocked-event-loop"() {
    const { monitorEventLoopDelay } = require("perf_hooks");
    const delay = monitorEventLoopDelay();
    const server = require("http").createServer(function logIn(_, response) {
      const hash = /** @type {const} */ (["secret", "salt", 900000, 32, "sha512"]);
      if (isMended) crypto.pbkdf2(...hash, (_, key) => response.end(key));
      else response.end(crypto.pbkdf2Sync(...hash));
    });
    server.listen(0, "127.0.0.1", async () => {
      const { port } = /** @type {import("net").AddressInfo} */ (server.address());
      delay.enable();
      for (let turn = 0; turn < 5; turn++) {
        await require("timers/promises").setTimeout(60);
        await (await fetch(`http://127.0.0.1:${port}`)).arrayBuffer();
      }
      // The work is the same. What the mend shortens is the longest wait of others.
      console.log(Math.round(delay.max / 1000));
      process.exit();
    });
    return 0;
  },
  "deep-equality"() {
    const points = Array.from({ length: 1000 }, (_, x) => ({ x, y: x & 3 }));
    return repeat(2000000, function isOrigin(turn) {
      const [a, b] = [points[turn % 1000], points[0]];
      return Number(isMended ? a.x === b.x && a.y === b.y : util.isDeepStrictEqual(a, b));
    });
  },
};
