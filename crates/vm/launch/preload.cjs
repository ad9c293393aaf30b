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
 */

const FACTS = `${__dirname}/facts/node-${process.pid}`;

/** @returns {boolean} whether the command line had jitlens's flags */
function hideFlags() {
  const last = process.execArgv.findIndex(
    (flag) => flag.endsWith("preload.cjs") && flag.includes(__dirname),
  );
  process.execArgv.splice(0, last + 1);
  return last >= 0;
}

/**
 * @param {boolean} usesInspector
 * @returns {void}
 */
function keepFacts(usesInspector) {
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
  atExit(() => {
    const usage = resourceUsage();
    facts.wall_ms = uptime() * 1000;
    facts.cpu_us = usage.userCPUTime + usage.systemCPUTime;
    facts.peak_memory_kb = usage.maxRSS;
    writeFileSync(FACTS, JSON.stringify(facts));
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
 * @returns {void}
 */
function sampleHeap() {
  const { writeFileSync } = require("fs");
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
    /** @type {any} */
    let profile;
    session.post("HeapProfiler.stopSampling", (_error, result) => (profile = result.profile));
    session.disconnect();
    // Fewer samples than this say nothing.
    if (profile.samples.length < 20) return;
    writeFileSync(file, JSON.stringify({ ...profile, samplingInterval, includesCollected: 1 }));
  });
}

/**
 * The arguments with which jitlens starts `file`, or null if `file` is to run as it is.
 * @param {unknown} file
 * @param {{shell?: unknown, uid?: unknown, argv0?: unknown}} options
 * @returns {string[] | null}
 */
function shimArguments(file, options) {
  const isVm =
    typeof file === "string" &&
    (file === process.execPath || /^\/.*\/(node|nodejs|java)$/.test(file));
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
    if (!shim || !options.args || options.args[0] !== options.file)
      return original.call(this, options);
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
  if (inodes.includes(fstatSync(1).ino)) finishEachWrite(process.stdout);
  if (inodes.includes(fstatSync(2).ino)) finishEachWrite(process.stderr);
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
  process.on("exit", () => quietly(action));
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
  if (isMainThread) keepFacts(!hasFlags);
  // V8's flags hold for the whole process, whatever a worker's own arguments are.
  const usesInspector = isMainThread
    ? !hasFlags
    : JSON.parse(readFileSync(FACTS, "utf8")).uses_inspector;
  const plan = JSON.parse(readFileSync(`${__dirname}/plan.json`, "utf8"));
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
  if (isMainThread && hasFlags && plan.mode === "full" && canSampleHeap) sampleHeap();
}

// Deno and Bun read NODE_OPTIONS too, and are recorded by variables of their own.
if (!process.versions.deno && !process.versions.bun) quietly(main);
