//! Plays the log's lines in order: code comes, moves and goes, and ticks fall on it.

use bstr::ByteSlice;
use jitlens_model::jit::{Compilation, JitCoverage, JitEvent, JitKind};
use jitlens_model::{
    Activity, Builder, Error, FunctionKind, LossKind, Metric, Nanos, Result, Sample, StackId,
    Symbol, TableId, Topic,
};
use jitlens_vm::labels::Labelling;
use jitlens_vm::labels::{ANONYMOUS, KnownTier, UNKNOWN};
use jitlens_vm::v8;

use super::code_map::{Code, CodeMap, Name, unescape};
use super::next_field;
use super::ticks::{Tick, microseconds};
use crate::scan::numbers::{hex, integer};

/// Gives `None` for a line that cannot be read.
pub(super) type Reader = fn(&mut Log, &[u8], &mut Builder) -> Option<()>;

/// V8 keeps this many frames of a stack, and drops the outer ones.
const FRAMES_KEPT: usize = 255;

#[derive(Default)]
pub(super) struct Log {
    code: CodeMap,
    /// The last tick's return addresses, outermost first.
    addresses: Vec<u64>,
    /// The stack that ends at each of them.
    path: Vec<Option<StackId>>,
    table: Option<TableId>,
    /// Before V8 6.2 there was no state for the parser, or for the bytecode compiler.
    has_old_states: bool,
    has_code: bool,
    records_deopts: bool,
    last_time: Option<Nanos>,
    ticks: u64,
    deep_ticks: u64,
    native_ticks: u64,
    unknown_ticks: u64,
}

impl Log {
    pub(super) fn reader(kind: &[u8]) -> Option<Reader> {
        Some(match kind {
            b"code-creation" => Self::creation,
            b"code-move" => Self::movement,
            b"code-delete" => Self::deletion,
            b"code-deopt" => Self::deopt,
            b"code-disable-optimization" => Self::exclusion,
            b"shared-library" => Self::library,
            b"v8-version" => Self::version,
            b"profiler" => Self::profiler,
            b"script-source" => Self::script_source,
            b"jitlens" => Self::recorded_with,
            _ => return None,
        })
    }

    /// The first line of a log, so also where the next begins if several were joined.
    fn version(&mut self, mut fields: &[u8], out: &mut Builder) -> Option<()> {
        let [major, minor, build] = [(); 3].map(|()| integer(next_field(&mut fields)));
        out.fact("VM", format!("V8 {}.{}.{}", major?, minor?, build?));
        self.has_old_states = (major?, minor?) < (6, 2);
        self.code = CodeMap::default();
        self.path.clear();
        Some(())
    }

    fn profiler(&mut self, fields: &[u8], out: &mut Builder) -> Option<()> {
        // Old versions give milliseconds, and quote the word.
        if let Some(interval) = fields.strip_prefix(b"begin,").and_then(integer) {
            out.fact("sampled every", format!("{} ms", interval as f64 / 1000.0));
        }
        Some(())
    }

    /// V8 does not log its flags, so `jitlens record` adds a line that tells no deoptimisations
    /// from none recorded.
    fn recorded_with(&mut self, fields: &[u8], _: &mut Builder) -> Option<()> {
        self.records_deopts |= fields == b"log-deopt";
        Some(())
    }

    fn script_source(&mut self, _: &[u8], out: &mut Builder) -> Option<()> {
        out.fact("before sharing", "this file holds the source text of the scripts");
        Some(())
    }

    /// `PATH,START,END[,SLIDE]`
    fn library(&mut self, fields: &[u8], _: &mut Builder) -> Option<()> {
        let (path, mut rest) = fields.split_once_str(",0x")?;
        let range = hex(next_field(&mut rest))?..hex(next_field(&mut rest))?;
        self.code.add_library(range, unquoted(path));
        Some(())
    }

    /// `TAG,KIND,TIME,ADDRESS,SIZE,NAME[,SFI,MARK]`, with no time in old versions.
    fn creation(&mut self, mut fields: &[u8], out: &mut Builder) -> Option<()> {
        let [tag, _kind, third] = [(); 3].map(|()| next_field(&mut fields));
        let (time, start) = if third.starts_with(b"0x") {
            (None, hex(third)?)
        } else {
            (Some(microseconds(third)?), hex(next_field(&mut fields))?)
        };
        let size = integer(next_field(&mut fields))?;
        let (name, tier) = match function_and_mark(fields).filter(|_| tag != b"RegExp") {
            Some((name, mark)) => {
                let tier = KnownTier::of_v8_mark(mark);
                (
                    Name::Function(unquoted(name).into(), tier),
                    tier.map(|tier| (tier, mark.contains('o'))),
                )
            }
            None => (Name::Stub([tag, b":", unquoted(fields)].concat().into()), None),
        };
        let mut code = Code::new(size, name);
        if let Some((tier, osr)) = tier.filter(|&(tier, _)| tier != KnownTier::INTERPRETED) {
            let frame = code.frame(out);
            let compilation = Compilation {
                osr,
                code_bytes: size.try_into().ok(),
                ..Compilation::at(out.known_tier(tier))
            };
            out.event(JitEvent::new(
                time,
                Some(out.profile().frames[frame].function),
                JitKind::Compiled(compilation),
            ));
        }
        self.code.add(start, code);
        (self.has_code, self.last_time) = (true, time);
        Some(())
    }

    fn movement(&mut self, mut fields: &[u8], _: &mut Builder) -> Option<()> {
        let (from, to) = (hex(next_field(&mut fields))?, hex(next_field(&mut fields))?);
        if let Some(code) = self.code.remove(from) {
            self.code.add(to, code);
        }
        Some(())
    }

    fn deletion(&mut self, mut fields: &[u8], _: &mut Builder) -> Option<()> {
        self.code.remove(hex(next_field(&mut fields))?);
        Some(())
    }

    /// `TIME,SIZE,ADDRESS,INLINING_ID,SCRIPT_OFFSET,KIND,<PLACE>,REASON`
    fn deopt(&mut self, mut fields: &[u8], out: &mut Builder) -> Option<()> {
        let [time, _size, start, _inlining, _offset, kind] =
            [(); 6].map(|()| next_field(&mut fields));
        let (time, start, kind) = (microseconds(time)?, hex(start)?, unquoted(kind).to_str_lossy());
        let (place, reason) =
            fields.rsplit_once_str(">,").or_else(|| fields.rsplit_once_str(">\","))?;
        let reason = unescape(&unquoted(reason).to_str_lossy());
        let place = unescape(&place.to_str_lossy());
        let site = place.trim_start_matches(['"', '<']).replace("> inlined at <", " inlined at ");

        let mut code = self.code.find(start).filter(|code| matches!(code.name, Name::Function(..)));
        let frame =
            code.as_mut().map(|code| code.frame(out)).map(|frame| out.profile().frames[frame]);
        let tier = frame.and_then(|frame| frame.tier);
        let own_fault = v8::deopt_is_own_fault(&kind, &reason)
            && code.is_none_or(|code| !std::mem::replace(&mut code.was_deoptimised, true));
        let reason = Some(out.text(if reason == "(unknown)" && kind.ends_with("lazy") {
            v8::LAZY
        } else {
            &reason
        }));
        // If invalid code was running, a lazy deoptimisation follows, and that is the one that
        // counts.
        let kind = if kind == "dependency-change" {
            JitKind::Discarded { tier, reason }
        } else {
            JitKind::Deopt {
                tier,
                reason,
                site: (site != "unknown").then(|| out.text(&site)),
                own_fault,
            }
        };
        out.event(JitEvent::new(Some(time), frame.map(|frame| frame.function), kind));
        (self.records_deopts, self.last_time) = (true, Some(time));
        Some(())
    }

    /// `NAME,REASON`
    fn exclusion(&mut self, fields: &[u8], out: &mut Builder) -> Option<()> {
        let (name, reason) = fields.rsplit_once_str(",")?;
        let name = unquoted(name).to_str_lossy();
        let function = out.function(Symbol::new(
            if name.is_empty() { ANONYMOUS } else { &name },
            FunctionKind::Managed,
        ));
        let reason = Some(out.text(&unescape(&unquoted(reason).to_str_lossy())));
        out.event(JitEvent::new(
            self.last_time,
            Some(function),
            JitKind::Excluded { tier: None, reason },
        ));
        Some(())
    }

    pub(super) fn tick(&mut self, tick: &Tick, fresh: &[u64], out: &mut Builder) -> Option<()> {
        self.addresses.truncate(tick.shared);
        self.addresses.extend(fresh.iter().rev());
        self.path.truncate(if self.code.take_change() { 0 } else { tick.shared });
        let mut stack = self.path.last().copied().flatten();
        for &address in &self.addresses[self.path.len()..] {
            stack = self.code.caller(address, out).map(|frame| out.stack(stack, frame)).or(stack);
            self.path.push(stack);
        }
        let top = tick
            .top
            .and_then(|top| self.code.find(top))
            .filter(|code| matches!(code.name, Name::Function(..)));
        if let Some(frame) = top.map(|code| code.frame(out)) {
            stack = Some(out.stack(stack, frame));
        }
        let code = self.code.find(tick.leaf);
        self.unknown_ticks += u64::from(code.is_none());
        let is_native = code.as_ref().is_some_and(|code| matches!(code.name, Name::Library(_)));
        let leaf = code
            .map(|code| code.frame(out))
            .unwrap_or_else(|| out.named_frame(UNKNOWN, FunctionKind::Unknown));

        let activity = Some(self.activity(tick.state, is_native));
        let sample =
            Sample { time: Some(tick.time), activity, ..Sample::of(out.stack(stack, leaf)) };
        let table = *self.table.get_or_insert_with(|| out.table([Metric::samples()]));
        out.sample(table, sample, &[1]);
        out.lose_many(
            LossKind::Dropped,
            "V8's buffer overflowed, and it dropped ticks",
            tick.follows_overflow.into(),
        );
        self.ticks += 1;
        self.deep_ticks += u64::from(self.addresses.len() >= FRAMES_KEPT);
        self.native_ticks += u64::from(is_native);
        Some(())
    }

    fn activity(&self, state: u64, is_native: bool) -> Activity {
        match if self.has_old_states && state >= 2 { state.saturating_add(2) } else { state } {
            // JavaScript has called into V8's C++, for a slow path.
            0 if is_native => Activity::Runtime,
            0 => Activity::Application,
            1 => Activity::Gc,
            2 | 3 => Activity::Load,
            4 => Activity::Compile,
            5 | 6 | 9 => Activity::Runtime,
            7 | 8 | 10 => Activity::Idle,
            _ => Activity::Unattributed,
        }
    }

    pub(super) fn finish(self, out: &mut Builder) -> Result<()> {
        if !self.has_code && self.ticks == 0 {
            return Err(Error::invalid("it has no ticks and no code")
                .with_help("record with `node --prof`"));
        }
        let source = out.source();
        (source.vm, source.uptime_at_zero) = (Some(jitlens_vm::v8::ID), Some(0));
        let coverage = JitCoverage {
            every_compilation: true,
            deopts: self.records_deopts,
            ..JitCoverage::default()
        };
        source.jit = self.has_code.then_some(coverage);

        out.note(
            Topic::Split,
            "ticks follow the wall clock on the JavaScript thread alone, so compiling and \
             collecting on other threads do not show; `perf record` with `node --perf-basic-prof` \
             sees them",
        );
        out.note(
            Topic::Stacks,
            "a tick log has no frames for inlined functions: their time is their caller's",
        );
        if self.native_ticks * 20 > self.ticks {
            let note = "a tick log has no names for C++ functions, which show as their library; \
                        `perf record` names them";
            out.note(Topic::Stacks, note);
        }
        if self.unknown_ticks * 20 > self.ticks {
            let note = format!(
                "{} of {} ticks are at addresses that the log does not name, most likely V8's \
                 copy of its builtins; record with `node --no-short-builtin-calls` to name them",
                self.unknown_ticks, self.ticks
            );
            out.note(Topic::Stacks, note);
        }
        if self.deep_ticks > 0 {
            let (deep, all) = (self.deep_ticks, self.ticks);
            let note = format!(
                "{deep} of {all} ticks reach V8's limit of {FRAMES_KEPT} frames and lack their \
                 outer ones, so callers' totals are too low"
            );
            out.note(Topic::Stacks, note);
        }
        if !self.records_deopts {
            out.note(
                Topic::Jit,
                "the log has no deoptimisations, and would have none without `node --log-deopt`",
            );
        }
        Ok(())
    }
}

/// Splits `NAME,SFI,MARK` from the right, as the name can hold commas.
fn function_and_mark(fields: &[u8]) -> Option<(&[u8], &str)> {
    let (rest, mark) = fields.rsplit_once_str(",")?;
    let (name, identity) = rest.rsplit_once_str(",")?;
    hex(identity.strip_prefix(b"0x")?)?;
    Some((name, str::from_utf8(mark).ok()?))
}

/// Before V8 6, text was in quotes.
fn unquoted(text: &[u8]) -> &[u8] {
    if let [b'"', inside @ .., b'"'] = text { inside } else { text }
}
