//! OpenJ9's verbose JIT log, from `-Xjit:verbose`.
//!
//! ```text
//!  (warm) Compiling shop/Cart.total()J  OrdinaryMethod j9m=0000000000166AB8  t=20 compThreadID=0
//! + (warm) shop/Cart.total()J @ 00007F10-00007F90 OrdinaryMethod - Q_SZ=3 bcsz=41 time=840us compThreadID=0
//! ! (hot) shop/Cart.total()J Q_SZ=0 time=410us compilationHeapLimitExceeded compThreadID=0
//! ```
//!
//! A result has no time, and takes the last `t=` before it. The level on a start line is only a
//! plan. Fields have changed order and number often, so they are found by key.

mod line;
mod methods;

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Builder, Error, FunctionKind, LossKind, Nanos, Result, Signal, Symbol, TierClass, TierId, Topic,
};

use crate::input::is_text;
use crate::scan::blocks::{Block, after_last_line, read_blocks};
use crate::scan::lines::lines;
use crate::{Confidence, Importer, Input};
use line::{Entry, Parser, Success};
use methods::{Memory, Method};

pub(crate) struct OpenJ9;

impl Importer for OpenJ9 {
    fn name(&self) -> &'static str {
        "openj9-vlog"
    }

    fn title(&self) -> &'static str {
        "an OpenJ9 verbose JIT log"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        const TAGS: [&[u8]; 5] =
            [b"#INFO:  ", b"#PERF:  ", b"#FAILURE:  ", b"#JITSTATE:  ", b"#JITServer: "];
        if !is_text(head) {
            return Confidence::No;
        }
        let mut parser = None;
        let mut confidence = Confidence::No;
        for line in lines(head) {
            let text = line::without_clock(line.text);
            if TAGS.iter().any(|tag| text.starts_with(tag)) {
                confidence = Confidence::Maybe;
            }
            if matches!(text, [b'+' | b'!', b' ', ..] | [b'(' | b'#', ..]) {
                match parser.get_or_insert_with(Parser::new).parse(line) {
                    (_, Entry::Other | Entry::Damaged) => {}
                    _ => return Confidence::Likely,
                }
            }
        }
        confidence
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let parser = Parser::new();
        let mut log = Log::default();
        let keeps_methods = input.options.names_events;
        let parse = |parsed: &mut Parsed, block: &Block| parsed.fill(&parser, block, keeps_methods);
        read_blocks(input, out, after_last_line, parse, |parsed, block, out| {
            log.merge(parsed, block, out);
            Ok(())
        })?;
        log.finish(out)
    }
}

/// A range of [`Parsed::text`].
type Text = Range<usize>;

/// What a worker found in one block.
#[derive(Default)]
struct Parsed {
    records: Vec<(Option<Nanos>, Record)>,
    methods: Vec<Method>,
    keeps_methods: bool,
    text: Vec<u8>,
    last_time: Option<Nanos>,
    has_timed_starts: bool,
    has_log_lines: bool,
}

/// `method` is an index into [`Parsed::methods`], if they are kept.
enum Record {
    Compiled { level: Text, method: Option<usize>, success: Success },
    Failed { level: Option<Text>, method: Option<usize>, reason: Text },
    Excluded { method: Option<usize>, reason: &'static str },
    CachesFull,
    EndOfStartUp,
    Fact(&'static str, Text),
    Damaged { offset: usize, is_ended: bool },
}

impl Parsed {
    fn fill(&mut self, parser: &Parser, block: &Block, keeps_methods: bool) {
        self.keeps_methods = keeps_methods;
        self.records.clear();
        self.methods.clear();
        self.text.clear();
        self.last_time = None;
        for line in block.lines() {
            let (time, entry) = parser.parse(line);
            self.last_time = time.or(self.last_time);
            self.has_log_lines |=
                !matches!(entry, Entry::Other | Entry::Damaged) || line.text.starts_with(b"#");
            let record = match entry {
                Entry::Other => continue,
                Entry::Started => {
                    self.has_timed_starts |= time.is_some();
                    continue;
                }
                Entry::Compiled { level, method, success } => Record::Compiled {
                    level: self.keep(level),
                    method: self.keep_method(method),
                    success,
                },
                Entry::Failed { level, method, reason } => Record::Failed {
                    level: level.map(|level| self.keep(level)),
                    method: self.keep_method(method),
                    reason: self.keep(reason),
                },
                Entry::Excluded { method, reason } => {
                    Record::Excluded { method: self.keep_method(method), reason }
                }
                Entry::CachesFull => Record::CachesFull,
                Entry::EndOfStartUp => Record::EndOfStartUp,
                Entry::Fact(label, value) => Record::Fact(label, self.keep(value)),
                Entry::Damaged => Record::Damaged { offset: line.start, is_ended: line.is_ended },
            };
            self.records.push((self.last_time, record));
        }
    }

    fn keep(&mut self, text: &[u8]) -> Text {
        self.text.extend_from_slice(text);
        self.text.len() - text.len()..self.text.len()
    }

    fn keep_method(&mut self, method: &[u8]) -> Option<usize> {
        self.keeps_methods.then(|| {
            self.methods.push(Method::keep(method, &mut self.text));
            self.methods.len() - 1
        })
    }
}

#[derive(Default)]
struct Log {
    now: Option<Nanos>,
    memory: Memory,
    tiers: Tiers,
    has_timed_starts: bool,
    has_log_lines: bool,
    is_cut: bool,
}

impl Log {
    fn merge(&mut self, parsed: &Parsed, block: &Block, out: &mut Builder) {
        // One check of a whole block is far quicker than one of each name.
        let whole = str::from_utf8(&parsed.text).ok();
        let text = |range: &Text| match whole.and_then(|whole| whole.get(range.clone())) {
            Some(text) => text.into(),
            None => parsed.text[range.clone()].to_str_lossy(),
        };
        let remembered = self.memory.recall(&parsed.methods, &parsed.text, out.profile());
        let mut function = |&index: &Option<usize>, out: &mut Builder| {
            let index = index?;
            remembered[index].or_else(|| {
                let method = &parsed.methods[index];
                let (name, signature) = (text(&method.name), text(&method.signature));
                let function = out.function(Symbol {
                    signature: Some(&signature),
                    ..Symbol::new(&name, FunctionKind::Managed)
                });
                self.memory.remember(method, function);
                Some(function)
            })
        };
        for (time, record) in &parsed.records {
            let time = time.or(self.now);
            let (function, kind) = match record {
                Record::Compiled { level, method, success } => {
                    let function = function(method, out);
                    if success.replaces_invalid_code {
                        let reason = Some(out.text("invalidated"));
                        out.event(JitEvent::new(
                            time,
                            function,
                            JitKind::Discarded { tier: None, reason },
                        ));
                    }
                    (
                        function,
                        JitKind::Compiled(compilation(self.tiers.of(&text(level), out), success)),
                    )
                }
                Record::Failed { level, method, reason } => {
                    let (tier, reason) = (
                        level.as_ref().map(|level| self.tiers.of(&text(level), out)),
                        text(reason),
                    );
                    let kind = JitKind::Failed {
                        tier,
                        reason: out.text(&reason),
                        permanent: jitlens_vm::openj9::is_permanent_failure(&reason),
                    };
                    (function(method, out), kind)
                }
                Record::Excluded { method, reason } => (
                    function(method, out),
                    JitKind::Excluded { tier: None, reason: Some(out.text(reason)) },
                ),
                Record::CachesFull => (None, JitKind::CodeCacheFull),
                Record::EndOfStartUp => {
                    (None, JitKind::Phase { name: out.text("end of start-up") })
                }
                Record::Fact(label, value) => {
                    out.fact(label, text(value));
                    continue;
                }
                &Record::Damaged { offset, is_ended } => {
                    self.is_cut = !is_ended;
                    match is_ended {
                        true => out.lose(
                            LossKind::Malformed,
                            "a compilation's line cannot be read",
                            block.at(offset),
                        ),
                        false => {
                            out.lose(LossKind::Cut, "the log ends inside a line", block.at(offset))
                        }
                    }
                    continue;
                }
            };
            out.event(JitEvent::new(time, function, kind));
        }
        self.now = parsed.last_time.or(self.now);
        self.has_timed_starts |= parsed.has_timed_starts;
        self.has_log_lines |= parsed.has_log_lines;
    }

    fn finish(self, out: &mut Builder) -> Result<()> {
        const TIMES: &str = "`-Xjit:verbose={compilePerformance},vlog=jit.vlog` records them";
        if !self.has_log_lines {
            return Err(Error::invalid("no line of an OpenJ9 verbose log is here").with_help(TIMES));
        }
        if self.now.is_some() {
            for event in out.events_mut().iter_mut().take_while(|event| event.time.is_none()) {
                event.time = Some(0);
            }
        }
        if self.now.is_some() && !self.has_timed_starts {
            let text = "compilations have no times of their own, and take that of the last \
                        message before them";
            out.note(Topic::Jit, format!("{text}; {TIMES}"));
        }
        out.note(Topic::Jit, "OpenJ9's log does not record deoptimisations");
        let source = out.source();
        source.vm = Some(jitlens_vm::openj9::ID);
        source.signals.push(Signal::CodeCache);
        source.uptime_at_zero = self.now.and(Some(0));
        source.jit = Some(JitCoverage {
            every_compilation: !self.is_cut,
            failures: true,
            ..JitCoverage::default()
        });
        Ok(())
    }
}

#[derive(Default)]
struct Tiers(HashMap<String, TierId>);

impl Tiers {
    fn of(&mut self, level: &str, out: &mut Builder) -> TierId {
        self.0.get(level).copied().unwrap_or_else(|| {
            let (rank, class) = rank(level);
            *self.0.entry(level.to_owned()).or_insert(out.tier(level, rank, class))
        })
    }
}

fn compilation(tier: TierId, success: &Success) -> Compilation {
    let took = success.took_us.map(|micros| Nanos::from(micros) * 1000);
    // `queueTime` runs from the request to the end of the compilation.
    let waited =
        success.queue_time_us.zip(success.took_us).map(|(all, took)| all.saturating_sub(took));
    Compilation {
        osr: success.is_loop_transfer,
        native: success.is_jni,
        took,
        waited: waited.map(|micros| Nanos::from(micros) * 1000),
        code_bytes: success.code_bytes,
        bytecode_bytes: success.bytecode_bytes,
        queue: success.queue,
        ..Compilation::at(tier)
    }
}

/// Levels rise by hotness. Within one, AOT and profiled code come before the plain kind; new levels
/// go last.
fn rank(level: &str) -> (u8, TierClass) {
    const HOTNESS: [&str; 8] =
        ["load", "no-opt", "cold", "reducedWarm", "warm", "hot", "very-hot", "scorching"];
    let hotness = level.rsplit(' ').next().unwrap_or(level);
    let within =
        if level.starts_with("AOT") { 0 } else { 2 - u8::from(level.starts_with("profiled")) };
    match HOTNESS.iter().position(|&known| known == hotness) {
        Some(step @ 1..=2) => (step as u8 * 3 + within, TierClass::Baseline),
        Some(step @ 3..) => (step as u8 * 3 + within, TierClass::Optimised),
        Some(_) => (0, TierClass::Compiled),
        None => (u8::MAX, TierClass::Compiled),
    }
}
