// Runs before the program in every Node that `jitlens record` starts, and in their workers.
//
// It hides jitlens's flags from the program, sends Nodes and JVMs that are started by their full
// path through jitlens, and samples a Node that no flag reached. It must never throw or print.
"use strict";

/**
 * What the manifest needs to know of this process.
 * @typedef {object} Facts
 * @property {number} parent_pid
 * @property {string[]} command
 * @property {string} v8
 * @property {string} node
 * @property {boolean} uses_inspector
 * @property {number} started_epoch_ms
 * @property {number} [wall_ms]
 * @property {number} [cpu_us]
 * @property {number} [peak_memory_kb]
 * @property {Stall[]} [stalls]
 * @property {{start_ms: number, cpu_us: number}} [ending] jitlens's work at the exit, if the program does none after it
 * @property {boolean} [has_unread_heap] the samples of allocation were too costly to read
 */

/**
 * A time in which the event loop did not turn, though something was waiting for it.
 * @typedef {{start_ms: number, length_ms: number, is_serving: boolean}} Stall
 */

const FACTS = `${__dirname}/facts/node-${process.pid}`;

/** The event loop is looked at this often, and a look that is so late is a stall. */
const [LOOK_MS, STALL_MS] = [20, 50];
const MOST_STALLS = 1000;

/** A full collection takes about 1.5 ms for each MB. This much old heap costs 50 ms, and 2% of the run. */
const [CHEAP_HEAP_MB, CHEAP_HEAP_MB_A_SECOND] = [32, 15];
/** From this share of the ticks on, `doctor` may need to know who made the garbage. */
const HEAVY_GC = 0.15;

/** @type {(() => void)[]} */
const exitActions = [];

/** @returns {boolean} whether the command line had jitlens's flags */
function hideFlags() {
  const last = process.execArgv.findIndex((flag) => flag.endsWith("preload.cjs") && flag.includes(__dirname));
  process.execArgv.splice(0, last + 1);
  return last >= 0;
}

/**
 * @param {boolean} usesInspector
 * @param {Stall[] | undefined} stalls
 * @returns {Facts}
 */
function keepFacts(usesInspector, stalls) {
  /** @type {Facts} */
  const facts = {
    parent_pid: process.ppid,
    command: [process.argv0, ...process.execArgv, ...process.argv.slice(1)],
    v8: process.versions.v8,
    node: process.versions.node,
    uses_inspector: usesInspector,
    started_epoch_ms: Date.now() - process.uptime() * 1000,
  };
  // The program may replace any of these, as test runners do.
  const { writeFileSync } = require("fs");
  const { resourceUsage, uptime } = process;
  writeFileSync(FACTS, JSON.stringify(facts));

  function end() {
    const [start, before] = [uptime(), resourceUsage()];
    exitActions.forEach(quietly);
    const usage = resourceUsage();
    facts.wall_ms = uptime() * 1000;
    facts.cpu_us = usage.userCPUTime + usage.systemCPUTime;
    facts.peak_memory_kb = usage.maxRSS;
    facts.stalls = stalls;
    if (process.listeners("exit").pop() === listener) {
      facts.ending = { start_ms: start * 1000, cpu_us: facts.cpu_us - before.userCPUTime - before.systemCPUTime };
    }
    writeFileSync(FACTS, JSON.stringify(facts));
  }
  const listener = () => quietly(end);
  process.on("exit", listener);
  return facts;
}

/**
 * Notes when the event loop stands still while a server listens or an interval is due. A program
 * with neither has no one to keep waiting, and gets no timer. The timer keeps no program alive.
 * @returns {Stall[]} a list that grows
 */
function watchEventLoop() {
  /** @type {Stall[]} */
  const stalls = [];
  /** @type {Set<import("net").Server>} */
  const servers = new Set();
  /** @type {Set<any>} Node's `Timeout` objects */
  const intervals = new Set();
  const { setInterval } = require("timers");
  const { uptime } = process;
  let [isWatching, lastLook, wasServing, shortestPeriod] = [false, 0, false, Infinity];

  function look() {
    const now = uptime() * 1000;
    const late = now - lastLook - LOOK_MS;
    const wasAwaited = wasServing || shortestPeriod < late / 2;
    if (late >= STALL_MS && wasAwaited && stalls.length < MOST_STALLS) {
      stalls.push({ start_ms: lastLook + LOOK_MS, length_ms: late, is_serving: wasServing });
    }
    [lastLook, wasServing, shortestPeriod] = [now, false, Infinity];
    for (const server of servers) {
      if (server.listening) wasServing = true;
      else servers.delete(server);
    }
    for (const interval of intervals) {
      if (interval._destroyed) intervals.delete(interval);
      else if (interval.hasRef()) shortestPeriod = Math.min(shortestPeriod, interval._repeat);
    }
  }

  function start() {
    if (!isWatching) setInterval(() => quietly(look), LOOK_MS).unref();
    isWatching = true;
  }

  globalThis.setInterval = new Proxy(globalThis.setInterval, {
    apply(original, self, parameters) {
      const interval = Reflect.apply(original, self, parameters);
      // One for each connection would make a look slow.
      if (intervals.size < 100) intervals.add(interval);
      start();
      return interval;
    },
  });
  const { prototype } = require("net").Server;
  prototype.listen = new Proxy(prototype.listen, {
    apply(original, server, parameters) {
      const result = Reflect.apply(original, server, parameters);
      server.once("listening", () => servers.add(server));
      start();
      return result;
    },
  });
  return stalls;
}

/**
 * A loader such as tsx gives V8 another text than the file has, with a source map in it. Only the
 * debugger knows that text. It is started at the exit, and opens no port.
 * @returns {void}
 */
function keepCompiledTexts() {
  const { writeFileSync } = require("fs");
  const hasLoader = /--(import|loader|experimental-loader|experimental-transform-types)/;
  const options = `${process.execArgv} ${process.env.NODE_OPTIONS}`;
  atExit(() => {
    const isCompiled = /\.([cm]?ts|[jt]sx)(\?.*)?$/;
    if (!hasLoader.test(options) && !Object.keys(require.cache).some((it) => isCompiled.test(it))) return;
    /** @type {Record<string, string>} */
    const texts = {};
    /** @type {import("inspector").Debugger.ScriptParsedEventDataType[]} */
    const scripts = [];
    const session = new (require("inspector").Session)();
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => scripts.push(params));
    session.post("Debugger.enable");
    for (const { url, scriptId, sourceMapURL, isModule } of scripts) {
      if (!sourceMapURL || !url.startsWith("file:") || !isCompiled.test(url)) continue;
      // The tick log names only an ES module by its URL.
      const script = isModule ? url : require("url").fileURLToPath(url);
      session.post("Debugger.getScriptSource", { scriptId }, (_error, result) => {
        texts[script] = result.scriptSource;
      });
    }
    session.disconnect();
    writeFileSync(`${__dirname}/facts/texts-${process.pid}`, JSON.stringify(texts));
  });
}

/**
 * V8's tick log cannot be started any more, but the inspector's sampler can. It opens no port.
 * @param {number} thread
 * @returns {void}
 */
function sampleByInspector(thread) {
  const { writeFileSync } = require("fs");
  const session = new (require("inspector").Session)();
  const file = `${__dirname}/out/node-${process.pid}-${thread}.cpuprofile`;
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.start");
  atExit(() => {
    let profile;
    // A session in the same thread answers at once.
    session.post("Profiler.stop", (_error, result) => (profile = result.profile));
    session.disconnect();
    writeFileSync(file, JSON.stringify(profile));
  });
}

/**
 * Samples what is allocated, garbage included. It opens no port.
 * @param {Facts} facts
 * @returns {void}
 */
function sampleHeap(facts) {
  const { writeFileSync } = require("fs");
  const { uptime } = process;
  const session = new (require("inspector").Session)();
  const file = `${__dirname}/out/node-${process.pid}-0.heapprofile`;
  // 8 past a multiple of every small size, which lets jitlens tell the size from a sample.
  const samplingInterval = 2217608;
  session.connect();
  session.post("HeapProfiler.startSampling", {
    samplingInterval,
    ...{ includeObjectsCollectedByMinorGC: true, includeObjectsCollectedByMajorGC: true },
  });
  atExit(() => {
    // V8 gives the samples only after a full collection.
    if (oldHeapMb() > CHEAP_HEAP_MB + CHEAP_HEAP_MB_A_SECOND * uptime() && shareOfGc() < HEAVY_GC) {
      facts.has_unread_heap = true;
      return;
    }
    /** @type {any} */
    let profile;
    session.post("HeapProfiler.stopSampling", (_error, result) => (profile = result.profile));
    session.disconnect();
    // Fewer samples than this say nothing.
    if (profile.samples.length < 20) return;
    writeFileSync(file, JSON.stringify({ ...profile, samplingInterval, includesCollected: 1 }));
  });
}

/** @returns {number} */
function oldHeapMb() {
  const spaces = require("v8").getHeapSpaceStatistics();
  const old = spaces.filter((space) => !space.space_name.startsWith("new_"));
  return old.reduce((bytes, space) => bytes + space.space_used_size, 0) / 1e6;
}

/** @returns {number} the share of this process's ticks so far in which V8 was collecting */
function shareOfGc() {
  const { closeSync, openSync, readdirSync, readSync } = require("fs");
  // A log can be too long for one string. A tick that lies across two pieces is not counted.
  const piece = Buffer.allocUnsafe(1 << 20);
  let [ticks, collecting] = [0, 0];
  for (const name of readdirSync(`${__dirname}/out`).filter((it) => it.includes(`-${process.pid}-v8-`))) {
    const log = openSync(`${__dirname}/out/${name}`, "r");
    for (let length; (length = readSync(log, piece)) > 0;) {
      // `tick,PC,TIME,EXTERNAL,TOS,STATE`
      for (const [, state] of piece.toString("latin1", 0, length).matchAll(/\ntick(?:,\w+){4},(\d+)/g)) {
        ticks++;
        if (state === "1") collecting++;
      }
    }
    closeSync(log);
  }
  return collecting / ticks;
}

/**
 * The arguments with which jitlens starts `file`, or null if `file` is to run as it is.
 * @param {unknown} file
 * @param {{shell?: unknown, uid?: unknown, argv0?: unknown}} options
 * @returns {string[] | null}
 */
function shimArguments(file, options) {
  const isVm = typeof file === "string" && (file === process.execPath || /^\/.*\/(node|nodejs|java)$/.test(file));
  if (!isVm || options.shell || options.argv0 || typeof options.uid === "number") return null;
  const { existsSync } = require("fs");
  return existsSync(file) && existsSync(__filename) ? ["--shim", __dirname, file] : null;
}

/**
 * `fork`, `spawn`, `execFile` and `cluster` all end in this method.
 * @param {string} jitlens
 * @returns {void}
 */
function redirectSpawn(jitlens) {
  const prototype = /** @type {any} */ (require("child_process").ChildProcess.prototype);
  const original = prototype.spawn;
  /** @param {{file: string, args?: string[], uid?: number}} options */
  prototype.spawn = function spawn(options) {
    const shim = options && options.args && shimArguments(options.file, { uid: options.uid });
    if (!shim || !options.args || options.args[0] !== options.file) return original.call(this, options);
    const result = original.call(this, {
      ...options,
      file: jitlens,
      args: [jitlens, ...shim, ...options.args.slice(1)],
    });
    this.spawnfile = options.file;
    this.spawnargs = options.args;
    return result;
  };
}

/**
 * @param {string} jitlens
 * @param {"spawnSync" | "execFileSync"} name
 * @returns {void}
 */
function redirectSync(jitlens, name) {
  const functions = /** @type {any} */ (require("child_process"));
  const original = functions[name];
  /**
   * @param {string} file
   * @param {any[]} rest
   */
  functions[name] = function (file, ...rest) {
    const shim = Array.isArray(rest[0]) && shimArguments(file, rest[1] || {});
    if (!shim) return original(file, ...rest);
    try {
      return original(jitlens, [...shim, ...rest[0]], rest[1]);
    } catch (thrown) {
      const error = /** @type {Error} */ (thrown);
      const command = [jitlens, ...shim].join(" ");
      error.message = error.message.split(command).join(file);
      error.stack = String(error.stack).split(command).join(file);
      throw error;
    }
  };
}

/**
 * Node finishes each write to a file, but `process.exit` drops what a pipe has not taken yet.
 * @param {number[]} inodes of the pipes that jitlens put in the place of files
 * @returns {void}
 */
function writeAsToFiles(inodes) {
  const { fstatSync } = require("fs");
  // A plain `fstat` of a pipe stays in a buffer that `realpath` reads, and Node would then not follow the link to the
  // program.
  const isInPlaceOfFile = (/** @type {number} */ fd) => inodes.includes(Number(fstatSync(fd, { bigint: true }).ino));
  if (isInPlaceOfFile(1)) finishEachWrite(process.stdout);
  if (isInPlaceOfFile(2)) finishEachWrite(process.stderr);
}

/**
 * Blocking is not enough, since the sampler's signal cuts a long write short.
 * @param {any} stream
 * @returns {void}
 */
function finishEachWrite(stream) {
  const { writeSync } = require("fs");
  stream._handle.setBlocking(true);
  stream._writev = null;
  /**
   * @param {string | Buffer} chunk
   * @param {BufferEncoding} encoding
   * @param {(error?: unknown) => void} done
   */
  stream._write = (chunk, encoding, done) => {
    let rest = typeof chunk === "string" ? Buffer.from(chunk, encoding) : chunk;
    while (rest.length > 0) {
      try {
        rest = rest.subarray(writeSync(stream.fd, rest));
      } catch (error) {
        // Another process that shares the pipe may have made it non-blocking.
        if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EAGAIN") return done(error);
      }
    }
    done();
  };
}

/**
 * @param {() => void} action
 * @returns {void}
 */
function atExit(action) {
  if (require("worker_threads").isMainThread) exitActions.push(action);
  else process.on("exit", () => quietly(action));
}

/**
 * A failure costs part of the recording, which the manifest reports, and nothing else.
 * @param {() => void} action
 * @returns {void}
 */
function quietly(action) {
  try {
    action();
  } catch {
    // See above.
  }
}

/** @returns {void} */
function main() {
  const { readFileSync } = require("fs");
  const { isMainThread, threadId } = require("worker_threads");
  const hasFlags = hideFlags();
  const plan = JSON.parse(readFileSync(`${__dirname}/plan.json`, "utf8"));
  const isFull = isMainThread && hasFlags && plan.mode === "full";
  const facts = isMainThread && keepFacts(!hasFlags, isFull ? watchEventLoop() : undefined);
  // V8's flags hold for the whole process, whatever a worker's own arguments are.
  const usesInspector = isMainThread ? !hasFlags : JSON.parse(readFileSync(FACTS, "utf8")).uses_inspector;
  const helper = plan.helper;
  if (isMainThread) writeAsToFiles(plan.pipes_for_files);
  if (process.platform !== "win32") {
    redirectSpawn(helper);
    redirectSync(helper, "spawnSync");
    redirectSync(helper, "execFileSync");
  }
  if (plan.machine_code) return;
  if (usesInspector) sampleByInspector(threadId);
  // An isolate has one heap sampler, and before V8 11 it forgets the garbage.
  const options = `${process.execArgv} ${process.env.NODE_OPTIONS}`;
  const canSampleHeap = parseInt(process.versions.v8) >= 11 && !/--heap.prof/.test(options);
  if (facts && isFull && canSampleHeap) sampleHeap(facts);
  if (isFull) keepCompiledTexts();
}

// Deno and Bun read NODE_OPTIONS too, and are recorded by variables of their own.
if (!process.versions.deno && !process.versions.bun) quietly(main);
