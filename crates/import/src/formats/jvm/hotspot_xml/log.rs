//! Joins the records of all blocks by compile id, and makes events of them.
//!
//! What the log says of one compilation is far apart: its code is announced at once, but its times
//! and its inlining only at exit. So an event is added when it is first seen, and later records
//! find it by its index and complete it.

use foldhash::HashMap;
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Builder, Error, FunctionId, LossKind, Nanos, Result, Signal, TierId, Topic, limits,
};
use jitlens_vm::hotspot;
use jitlens_vm::labels::{KnownTier, Labelling};

use super::cache::CodeCache;
use super::record::{
    Decision, HIGHEST_LEVEL, Header, NotCompilable, NotEntrant, Record, Task, Trap,
};
use super::scan::Scanned;
use super::texts::Texts;
use crate::input::record_too_long;
use crate::scan::blocks::Block;
use crate::scan::numbers::MILLISECOND;

const NOT_HOTSPOTS: &str = "HotSpot writes no such file: check where this one came from";

/// What is known of one compile id.
#[derive(Default)]
struct Compile {
    function: Option<FunctionId>,
    queued: Option<Nanos>,
    /// The index of its `Queued` event, if that is taken to be for C2.
    queued_for_c2: Option<usize>,
    /// When it left the queue.
    started: Option<Nanos>,
    /// The index of its `Compiled` event.
    installed: Option<usize>,
    /// Its latest trap, if that can discard the code.
    trap: Option<Trapped>,
    has_task: bool,
}

struct Trapped {
    /// The index of the `Deopt` event.
    event: usize,
    thread: Option<u64>,
}

/// The VM gave up on a method, and did not say why.
struct GivenUp {
    /// The index of the `Excluded` event.
    event: usize,
    /// The compilation that must have failed.
    compile_id: Option<u32>,
}

/// One run of the VM. A file has several if logs were joined.
#[derive(Default)]
struct Run {
    compiles: HashMap<u32, Compile>,
    /// The last compile id for each function and level.
    last_queued: HashMap<(FunctionId, u8), u32>,
    given_up: Vec<GivenUp>,
    cache: CodeCache,
    /// The highest level of a VM without C2. Requests and tasks at that level do not name it.
    last_level_of_c1: Option<u8>,
    /// Whether C1 inlined calls that are not logged.
    hides_c1: bool,
    has_end: bool,
}

#[derive(Default)]
pub(super) struct Log {
    run: Run,
    has_start: bool,
    is_in_fragment: bool,
    /// How many elements are open.
    depth: i64,
}

impl Log {
    pub(super) fn merge(
        &mut self,
        scanned: &Scanned,
        block: &Block,
        out: &mut Builder,
    ) -> Result<()> {
        if self.depth + scanned.deepest > limits::NESTING as i64 {
            let limit = limits::NESTING;
            let message = format!("the XML is nested more than {limit} deep, which is the limit");
            return Err(Error::limit(message).with_help(NOT_HOTSPOTS));
        }
        self.depth += scanned.depth;
        let texts = &mut Texts::new(&scanned.names);
        for record in &scanned.records {
            let run = &mut self.run;
            match record {
                &Record::DeclaresEntity(offset) => {
                    let error = Error::limit("the XML declares entities, which are never expanded");
                    return Err(error.at(block.at(offset)).with_help(NOT_HOTSPOTS));
                }
                Record::TooLarge => return Err(record_too_long()),
                Record::FragmentStart => self.is_in_fragment = true,
                Record::FragmentEnd => self.is_in_fragment = false,
                Record::End => run.has_end = true,
                _ if self.is_in_fragment => {}
                &Record::Damaged(offset) => {
                    out.lose(LossKind::Malformed, "a tag cannot be read", block.at(offset));
                }
                &Record::Start { pid, epoch_millis } => self.start(pid, epoch_millis, out),
                Record::Release(release) => out.fact("VM", texts.get(release)),
                &Record::CacheSize(bytes) => run.cache.size = Some(bytes),
                Record::Queued(header) => run.queue(header, texts, out),
                &Record::Dequeued { id, time } => run.compile(id).started = time,
                Record::Installed(header) => run.install(header, texts, out),
                Record::Trap(trap) => run.trap(trap, texts, out),
                Record::NotEntrant(record) => run.discard(record, texts, out),
                Record::NotCompilable(record) => run.exclude(record, texts, out),
                &Record::CacheFull { free, time } => {
                    run.cache.add_reading(time, free);
                    out.event(JitEvent::new(time, None, JitKind::CodeCacheFull));
                }
                Record::Task(task) => run.task(task, &scanned.decisions, texts, out),
            }
        }
        Ok(())
    }

    fn start(&mut self, pid: Option<u64>, epoch_millis: Option<i64>, out: &mut Builder) {
        if self.has_start {
            // Another run's log follows.
            std::mem::take(&mut self.run).finish(out);
            out.source().pid = None;
        } else {
            out.source().pid = pid;
            out.source().epoch_at_zero =
                epoch_millis.and_then(|time| time.checked_mul(MILLISECOND));
        }
        self.has_start = true;
    }

    pub(super) fn finish(self, out: &mut Builder) -> Result<()> {
        if !self.has_start && out.profile().jit.is_empty() {
            let help = "`java -XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation \
                        -XX:LogFile=jit.xml …` writes one";
            return Err(Error::invalid("there is no `<hotspot_log>` here").with_help(help));
        }
        self.run.finish(out);
        let is_whole = !out.profile().losses.iter().any(|loss| loss.kind == LossKind::Cut);
        let source = out.source();
        source.vm = Some(hotspot::ID);
        source.uptime_at_zero = Some(0);
        if is_whole {
            source.signals.push(Signal::CodeCache);
        }
        source.jit = Some(JitCoverage {
            every_compilation: is_whole,
            failures: is_whole,
            deopts: true,
            inlining: is_whole,
            threshold: None,
        });
        Ok(())
    }
}

impl Run {
    fn compile(&mut self, id: u32) -> &mut Compile {
        self.compiles.entry(id).or_default()
    }

    fn level(&self, header: &Header) -> u8 {
        self.last_level_of_c1.filter(|_| header.level == HIGHEST_LEVEL).unwrap_or(header.level)
    }

    fn queue(&mut self, header: &Header, texts: &mut Texts<'_>, out: &mut Builder) {
        let (function, level) = (texts.function(header.method, out), self.level(header));
        let compile = self.compile(header.id);
        compile.function = Some(function);
        compile.queued = header.time;
        compile.queued_for_c2 = (level == HIGHEST_LEVEL).then_some(out.profile().jit.len());
        self.last_queued.insert((function, level), header.id);
        let tier = Some(tier(level, out));
        out.event(event(header.id, header.time, Some(function), JitKind::Queued { tier }));
    }

    fn install(&mut self, header: &Header, texts: &mut Texts<'_>, out: &mut Builder) {
        let function = Some(texts.function(header.method, out));
        let compile = self.compile(header.id);
        compile.function = function;
        compile.installed = Some(out.profile().jit.len());
        if let Some(queued) = compile.queued_for_c2
            && (1..HIGHEST_LEVEL).contains(&header.level)
        {
            self.last_level_of_c1 = Some(header.level);
            let tier = Some(tier(header.level, out));
            out.events_mut()[queued].kind = JitKind::Queued { tier };
        }
        let compilation = Compilation {
            osr: header.is_osr,
            native: header.is_native,
            code_bytes: header.code_bytes,
            bytecode_bytes: header.bytecode_bytes,
            ..Compilation::at(tier(header.level, out))
        };
        out.event(event(header.id, header.time, function, JitKind::Compiled(compilation)));
    }

    fn trap(&mut self, trap: &Trap, texts: &mut Texts<'_>, out: &mut Builder) {
        let mut function = trap.outermost.map(|method| texts.function(method, out));
        if let Some(id) = trap.id {
            let compile = self.compile(id);
            function = compile.function.or(function);
            let trapped = Trapped { event: out.profile().jit.len(), thread: trap.thread };
            compile.trap = if trap.discards_code { Some(trapped) } else { None };
        }
        let site = trap.site.map(|site| texts.site(site, out));
        let reason = texts.optional(&trap.reason).map(|reason| out.text(&reason));
        let tier = Some(tier(trap.level, out));
        let kind = JitKind::Deopt { tier, reason, site, own_fault: false };
        out.event(JitEvent { compile_id: trap.id, ..JitEvent::new(trap.time, function, kind) });
    }

    /// If the thread that discards the code has just hit a trap in it, the two are one event.
    fn discard(&mut self, record: &NotEntrant, texts: &Texts<'_>, out: &mut Builder) {
        let reason = texts.optional(&record.reason);
        let compile = self.compile(record.id);
        if let Some(trapped) = compile.trap.take()
            && trapped.thread == record.thread
            && reason.as_deref().is_none_or(hotspot::discard_is_own_fault)
            && let JitKind::Deopt { own_fault, .. } = &mut out.events_mut()[trapped.event].kind
        {
            *own_fault = true;
            return;
        }
        let tier = Some(tier(record.level, out));
        let kind = JitKind::Discarded { tier, reason: reason.map(|reason| out.text(&reason)) };
        out.event(event(record.id, record.time, compile.function, kind));
    }

    fn exclude(&mut self, record: &NotCompilable, texts: &mut Texts<'_>, out: &mut Builder) {
        let function = texts.function(record.method, out);
        let reason = match texts.optional(&record.reason) {
            Some(reason) if !hotspot::is_bare_give_up(&reason) => out.text(&reason),
            _ => {
                let level = record.level.unwrap_or(HIGHEST_LEVEL);
                let compile_id = self.last_queued.get(&(function, level)).copied();
                self.given_up.push(GivenUp { event: out.profile().jit.len(), compile_id });
                out.text("the compiler gave up on it")
            }
        };
        let tier = record.level.map(|level| tier(level, out));
        let kind = JitKind::Excluded { tier, reason: Some(reason) };
        out.event(JitEvent::new(record.time, Some(function), kind));
    }

    fn task(
        &mut self,
        task: &Task,
        decisions: &[Decision],
        texts: &mut Texts<'_>,
        out: &mut Builder,
    ) {
        let Header { id, method, time: start, .. } = task.header;
        let level = self.level(&task.header);
        let function = Some(texts.function(method, out));
        let tier = Some(tier(level, out));
        self.cache.add_reading(task.end, task.free_cache);
        self.hides_c1 |= task.hides_inlining && level < HIGHEST_LEVEL;
        let compile = self.compile(id);
        compile.started = start;
        compile.has_task = true;
        if !task.succeeded {
            let reason = texts.optional(&task.failure).unwrap_or("no reason given".into());
            if !hotspot::is_stale_task(&reason) {
                let permanent = hotspot::is_permanent_failure(&reason);
                let kind = JitKind::Failed { tier, permanent, reason: out.text(&reason) };
                out.event(event(id, task.end, function, kind));
            }
            return;
        }
        let mut time = task.end;
        if let Some(installed) = compile.installed.map(|index| &mut out.events_mut()[index])
            && let JitKind::Compiled(compilation) = &mut installed.kind
        {
            compilation.took = between(start, task.end);
            compilation.waited = between(compile.queued, start);
            time = installed.time;
        }
        for decision in &decisions[task.decisions.clone()] {
            let kind = JitKind::Inlining {
                tier,
                caller: texts.function(decision.caller, out),
                callee: texts.function(decision.callee, out),
                inlined: decision.inlined,
                reason: out.text(&texts.get(&decision.reason)),
            };
            out.event(event(id, time, function, kind));
        }
    }

    fn finish(self, out: &mut Builder) {
        if self.has_end {
            self.measure_queue(out);
        } else {
            let message = "the log has no end: the VM was killed or is running, or the file is cut";
            out.lose_many(LossKind::Cut, message, 1);
            let gap = "HotSpot adds compile times, inlining and the reasons for failures as it \
                       exits, and they are missing here, wholly or in part; let the program end \
                       by itself";
            out.note_gap(Signal::Inlining, gap);
            self.infer_failures(out);
        }
        if self.hides_c1 {
            let text = "the log leaves out some of what tiers 1 to 3 inlined; `record` keeps that \
                        too if you give the JVM `-XX:+LogCompilation` yourself";
            out.note(Topic::Jit, text);
        }
        self.cache.write(out);
    }

    /// Where a task is missing, the VM's giving up on its method is the evidence that it failed.
    fn infer_failures(&self, out: &mut Builder) {
        for given_up in &self.given_up {
            let compile = given_up.compile_id.and_then(|id| self.compiles.get(&id));
            let excluded = &mut out.events_mut()[given_up.event];
            if let JitKind::Excluded { tier, reason: Some(reason) } = excluded.kind
                && compile.is_none_or(|compile| !compile.has_task && compile.installed.is_none())
            {
                excluded.compile_id = given_up.compile_id;
                excluded.kind = JitKind::Failed { tier, reason, permanent: true };
            }
        }
    }

    /// The log gives no queue length, but it says when each request came and went.
    fn measure_queue(&self, out: &mut Builder) {
        let waits =
            self.compiles.values().filter_map(|compile| compile.queued.zip(compile.started));
        let (mut arrivals, mut departures): (Vec<_>, Vec<_>) = waits.unzip();
        arrivals.sort_unstable();
        departures.sort_unstable();
        for compile in self.compiles.values() {
            if let Some((index, now)) = compile.installed.zip(compile.started)
                && let JitKind::Compiled(compilation) = &mut out.events_mut()[index].kind
            {
                let came = arrivals.partition_point(|&time| time <= now);
                let went = departures.partition_point(|&time| time <= now);
                compilation.queue = came.saturating_sub(went).try_into().ok();
            }
        }
    }
}

fn tier(level: u8, out: &mut Builder) -> TierId {
    out.known_tier(KnownTier::hotspot(level))
}

fn event(id: u32, time: Option<Nanos>, function: Option<FunctionId>, kind: JitKind) -> JitEvent {
    JitEvent { compile_id: Some(id), ..JitEvent::new(time, function, kind) }
}

fn between(start: Option<Nanos>, end: Option<Nanos>) -> Option<Nanos> {
    Some((end? - start?).max(0))
}
