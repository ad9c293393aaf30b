//! Joins the records of all blocks by compile id, and makes events of them.

use std::borrow::Cow;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Builder, Error, FunctionId, FunctionKind, LossKind, Nanos, Result, Signal, Symbol, TierId,
    limits,
};
use jitlens_vm::hotspot;
use jitlens_vm::labels::KnownTier;
use jitlens_vm::labels::Labelling;

use super::names::{Method, Text};
use super::scan::{Header, Record, Scanned, Trap};
use super::task::Task;
use crate::input::record_too_long;
use crate::scan::blocks::Block;

/// What is known of one compile id.
#[derive(Default)]
struct Compile {
    function: Option<FunctionId>,
    queued: Option<Nanos>,
    /// When it left the queue.
    started: Option<Nanos>,
    /// The index of its `Compiled` event.
    installed: Option<usize>,
    /// The index of its latest trap that can discard code, and the thread that hit it.
    trap: Option<(usize, Option<u64>)>,
    has_task: bool,
}

#[derive(Default)]
pub(super) struct Log {
    compiles: HashMap<u32, Compile>,
    last_queued: HashMap<(FunctionId, u8), u32>,
    /// The `Excluded` events that follow a failure, each with the compilation that failed.
    given_up: Vec<(usize, Option<u32>)>,
    free_cache: Vec<(Option<Nanos>, u64)>,
    cache_size: Option<u64>,
    depth: i64,
    is_in_fragment: bool,
    has_start: bool,
    has_end: bool,
    /// The block's methods, as far as they have been interned.
    functions: Vec<Option<FunctionId>>,
}

/// A block's text. One check of all of it is far quicker than one of each name.
struct Texts<'a> {
    scanned: &'a Scanned,
    whole: Option<&'a str>,
}

impl<'a> Texts<'a> {
    fn get(&self, range: &Text) -> Cow<'a, str> {
        let checked = self.whole.and_then(|whole| whole.get(range.clone()));
        checked.map_or_else(|| self.scanned.names.text[range.clone()].to_str_lossy(), Cow::from)
    }
}

fn tier(level: u8, out: &mut Builder) -> TierId {
    out.known_tier(KnownTier::hotspot(level))
}

fn event(id: u32, time: Option<Nanos>, function: Option<FunctionId>, kind: JitKind) -> JitEvent {
    JitEvent { compile_id: Some(id), ..JitEvent::new(time, function, kind) }
}

impl Log {
    pub(super) fn merge(
        &mut self,
        scanned: &Scanned,
        block: &Block,
        out: &mut Builder,
    ) -> Result<()> {
        const NOT_HOTSPOTS: &str = "HotSpot writes no such file: check where this one came from";
        if self.depth + scanned.deepest > limits::NESTING as i64 {
            let message =
                format!("the XML is nested more than {} deep, which is the limit", limits::NESTING);
            return Err(Error::limit(message).with_help(NOT_HOTSPOTS));
        }
        self.depth += scanned.depth;
        self.functions.clear();
        self.functions.resize(scanned.names.methods.len(), None);
        let texts = Texts { scanned, whole: str::from_utf8(&scanned.names.text).ok() };
        for record in &scanned.records {
            match record {
                &Record::DeclaresEntity(offset) => {
                    let error = Error::limit("the XML declares entities, which are never expanded");
                    return Err(error.at(block.at(offset)).with_help(NOT_HOTSPOTS));
                }
                Record::TooLarge => return Err(record_too_long()),
                &Record::Fragment(is_start) => self.is_in_fragment = is_start,
                Record::End => self.has_end = true,
                _ if self.is_in_fragment => {}
                &Record::Damaged(offset) => {
                    out.lose(LossKind::Malformed, "a tag cannot be read", block.at(offset))
                }
                record => self.record(record, &texts, out),
            }
        }
        Ok(())
    }

    fn record(&mut self, record: &Record, texts: &Texts<'_>, out: &mut Builder) {
        match record {
            &Record::Start { pid, epoch_millis } => {
                if self.has_start {
                    // Another run's log follows.
                    self.finish_run(out);
                    *self = Self {
                        functions: std::mem::take(&mut self.functions),
                        depth: self.depth,
                        ..Self::default()
                    };
                    out.source().pid = None;
                } else {
                    out.source().pid = pid;
                    out.source().epoch_at_zero =
                        epoch_millis.and_then(|millis| millis.checked_mul(1_000_000));
                }
                self.has_start = true;
            }
            Record::Release(release) => out.fact("VM", texts.get(release)),
            &Record::CacheSize(bytes) => self.cache_size = Some(bytes),
            Record::Queued(header) => {
                let function = self.function(header.method, texts, out);
                let compile = self.compiles.entry(header.id).or_default();
                (compile.function, compile.queued) = (Some(function), header.time);
                self.last_queued.insert((function, header.level), header.id);
                let tier = Some(tier(header.level, out));
                out.event(event(header.id, header.time, Some(function), JitKind::Queued { tier }));
            }
            &Record::Dequeued { id, time } => self.compiles.entry(id).or_default().started = time,
            Record::Installed(header) => self.install(header, texts, out),
            Record::Trap(trap) => self.trap(trap, texts, out),
            &Record::NotEntrant { id, thread, level, ref reason, time } => {
                let reason = reason.as_ref().map(|reason| texts.get(reason));
                let compile = self.compiles.entry(id).or_default();
                let may_be_trapped = reason.as_deref().is_none_or(hotspot::discard_is_own_fault);
                if let Some((index, _)) =
                    compile.trap.take().filter(|&(_, by)| by == thread && may_be_trapped)
                    && let JitKind::Deopt { own_fault, .. } = &mut out.events_mut()[index].kind
                {
                    *own_fault = true;
                } else {
                    let (tier, reason) =
                        (Some(tier(level, out)), reason.map(|reason| out.text(&reason)));
                    out.event(event(
                        id,
                        time,
                        compile.function,
                        JitKind::Discarded { tier, reason },
                    ));
                }
            }
            &Record::NotCompilable { method, level, ref reason, time } => {
                let function = self.function(method, texts, out);
                let reason = reason.as_ref().map(|reason| texts.get(reason));
                let reason = reason.filter(|reason| !reason.starts_with("MethodCompilable"));
                if reason.is_none() {
                    let id = self.last_queued.get(&(function, level.unwrap_or(4))).copied();
                    self.given_up.push((out.profile().jit.len(), id));
                }
                let reason =
                    Some(out.text(reason.as_deref().unwrap_or("the compiler gave up on it")));
                let tier = level.map(|level| tier(level, out));
                out.event(JitEvent::new(time, Some(function), JitKind::Excluded { tier, reason }));
            }
            &Record::CacheFull { free, time } => {
                self.free_cache.extend(free.map(|free| (time, free)));
                out.event(JitEvent::new(time, None, JitKind::CodeCacheFull));
            }
            Record::Task(task) => self.task(task, texts, out),
            Record::Fragment(_)
            | Record::End
            | Record::Damaged(_)
            | Record::DeclaresEntity(_)
            | Record::TooLarge => {}
        }
    }

    fn function(&mut self, method: Method, texts: &Texts<'_>, out: &mut Builder) -> FunctionId {
        *self.functions[method].get_or_insert_with(|| {
            let (name, signature) = &texts.scanned.names.methods[method];
            let (name, signature) = (texts.get(name), texts.get(signature));
            out.function(Symbol {
                signature: Some(&signature),
                ..Symbol::new(&name, FunctionKind::Managed)
            })
        })
    }

    fn install(&mut self, header: &Header, texts: &Texts<'_>, out: &mut Builder) {
        let function = Some(self.function(header.method, texts, out));
        let compile = self.compiles.entry(header.id).or_default();
        (compile.function, compile.installed) = (function, Some(out.profile().jit.len()));
        let Header { is_osr: osr, is_native: native, code_bytes, bytecode_bytes, .. } = *header;
        let compilation = Compilation {
            osr,
            native,
            code_bytes,
            bytecode_bytes,
            ..Compilation::at(tier(header.level, out))
        };
        out.event(event(header.id, header.time, function, JitKind::Compiled(compilation)));
    }

    fn trap(&mut self, trap: &Trap, texts: &Texts<'_>, out: &mut Builder) {
        let mut function = trap.outermost.map(|method| self.function(method, texts, out));
        if let Some(compile) = trap.id.map(|id| self.compiles.entry(id).or_default()) {
            function = compile.function.or(function);
            compile.trap = trap.discards_code.then_some((out.profile().jit.len(), trap.thread));
        }
        let site = trap.site.map(|(method, bci)| {
            let name = texts.get(&texts.scanned.names.methods[method].0);
            out.text(&bci.map_or_else(|| name.to_string(), |bci| format!("{name} @ {bci}")))
        });
        let reason = trap.reason.as_ref().map(|reason| out.text(&texts.get(reason)));
        let kind =
            JitKind::Deopt { tier: Some(tier(trap.level, out)), reason, site, own_fault: false };
        out.event(JitEvent { compile_id: trap.id, ..JitEvent::new(trap.time, function, kind) });
    }

    fn task(&mut self, task: &Task, texts: &Texts<'_>, out: &mut Builder) {
        let Header { id, method, level, time: start, .. } = task.header;
        let (function, tier) = (Some(self.function(method, texts, out)), Some(tier(level, out)));
        self.free_cache.extend(task.free_cache.map(|free| (task.end, free)));
        let compile = self.compiles.entry(id).or_default();
        (compile.started, compile.has_task) = (start, true);
        if !task.succeeded {
            let reason =
                task.failure.as_ref().map_or("no reason given".into(), |reason| texts.get(reason));
            // A stale task was dropped from the queue, and never compiled.
            if reason != "stale task" {
                let kind = JitKind::Failed {
                    tier,
                    permanent: hotspot::is_permanent_failure(&reason),
                    reason: out.text(&reason),
                };
                out.event(event(id, task.end, function, kind));
            }
            return;
        }
        let between = |start: Option<Nanos>, end: Option<Nanos>| Some((end? - start?).max(0));
        let mut time = task.end;
        if let Some(installed) = compile.installed.map(|index| &mut out.events_mut()[index])
            && let JitKind::Compiled(compilation) = &mut installed.kind
        {
            (compilation.took, compilation.waited) =
                (between(start, task.end), between(compile.queued, start));
            time = installed.time;
        }
        for decision in &texts.scanned.decisions[task.decisions.clone()] {
            let [caller, callee] =
                [decision.caller, decision.callee].map(|method| self.function(method, texts, out));
            let (inlined, reason) = (decision.inlined, out.text(&texts.get(&decision.reason)));
            out.event(event(
                id,
                time,
                function,
                JitKind::Inlining { tier, caller, callee, inlined, reason },
            ));
        }
    }

    pub(super) fn finish(mut self, out: &mut Builder) -> Result<()> {
        if !self.has_start && out.profile().jit.is_empty() {
            return Err(Error::invalid("there is no `<hotspot_log>` here").with_help(
                "`java -XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation -XX:LogFile=jit.xml …` \
                 writes one",
            ));
        }
        self.finish_run(out);
        let is_whole = !out.profile().losses.iter().any(|loss| loss.kind == LossKind::Cut);
        let source = out.source();
        source.vm = Some(jitlens_vm::hotspot::ID);
        source.uptime_at_zero = Some(0);
        let (every_compilation, failures, inlining) = (is_whole, is_whole, is_whole);
        if is_whole {
            source.signals.push(Signal::CodeCache);
        }
        source.jit = Some(JitCoverage {
            every_compilation,
            failures,
            deopts: true,
            inlining,
            threshold: None,
        });
        Ok(())
    }

    fn finish_run(&mut self, out: &mut Builder) {
        if self.has_end {
            self.measure_queue(out);
        } else {
            out.lose_many(
                LossKind::Cut,
                "the log has no end: the VM was killed or is running, or the file is cut",
                1,
            );
            let text = "HotSpot adds compile times, inlining and the reasons for failures as it \
                        exits, and they are missing";
            out.note_gap(
                Signal::Inlining,
                format!("{text} here, wholly or in part; let the program end by itself"),
            );
            self.infer_failures(out);
        }
        self.measure_cache(out);
    }

    /// Where a task is missing, the VM's giving up on its method is the evidence that it failed.
    fn infer_failures(&mut self, out: &mut Builder) {
        for &(index, id) in &self.given_up {
            let compile = id.and_then(|id| self.compiles.get(&id));
            let excluded = &mut out.events_mut()[index];
            if let JitKind::Excluded { tier, reason: Some(reason) } = excluded.kind
                && compile.is_none_or(|compile| !compile.has_task && compile.installed.is_none())
            {
                (excluded.compile_id, excluded.kind) =
                    (id, JitKind::Failed { tier, reason, permanent: true });
            }
        }
    }

    /// The log gives no queue length, but it says when each request came and went.
    fn measure_queue(&self, out: &mut Builder) {
        let waits =
            self.compiles.values().filter_map(|compile| compile.queued.zip(compile.started));
        let (mut came, mut went): (Vec<_>, Vec<_>) = waits.unzip();
        came.sort_unstable();
        went.sort_unstable();
        for compile in self.compiles.values() {
            if let Some((index, now)) = compile.installed.zip(compile.started)
                && let JitKind::Compiled(compilation) = &mut out.events_mut()[index].kind
            {
                let [came, went] =
                    [&came, &went].map(|times| times.partition_point(|&time| time <= now));
                compilation.queue = came.saturating_sub(went).try_into().ok();
            }
        }
    }

    /// The log gives only the free space. The size is the one asked for, or the default that the
    /// free space is near.
    fn measure_cache(&self, out: &mut Builder) {
        const DEFAULTS: [u64; 2] = [240 << 20, 48 << 20];
        let Some(most_free) = self.free_cache.iter().map(|&(_, free)| free).max() else { return };
        let default =
            DEFAULTS.into_iter().find(|&size| (size - (4 << 20)..=size).contains(&most_free));
        let Some(size) = self.cache_size.or(default).filter(|&size| size >= most_free) else {
            return;
        };
        for &(time, free) in &self.free_cache {
            out.event(JitEvent::new(
                time,
                None,
                JitKind::CodeCacheUse { used: size - free, capacity: Some(size) },
            ));
        }
    }
}
