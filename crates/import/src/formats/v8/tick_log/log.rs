//! Plays the log's lines in order: code comes, moves and goes, and ticks fall on it.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::jit::JitCoverage;
use jitlens_model::{Builder, Error, LossKind, Metric, Nanos, Result, Signal, TableId, Topic};
use jitlens_vm::labels::KnownTier;
use jitlens_vm::v8;

use super::caches::{Access, Caches};
use super::code::{CodeId, Kind, SourceInfo};
use super::code_map::CodeMap;
use super::fields::{microseconds, next_field, next_fields, split_field, text_of, unquoted};
use super::jit;
use super::notes::{Counts, FRAMES_KEPT};
use super::paths::Paths;
use super::positions::Positions;
use super::stacks::{Detail, Namer, NativeSymbol};
use super::ticks::Tick;
use crate::scan::numbers::{hex, integer, integer_as};
use crate::source_maps::SourceMaps;

/// Gives `None` for a line that cannot be read.
pub(super) type Reader = fn(&mut Log, &[u8], &mut Builder) -> Option<()>;

/// A whole file.
#[derive(Default)]
pub(super) struct Log {
    isolate: Isolate,
    /// What each isolate starts with.
    no_maps: SourceMaps,
    table: Option<TableId>,
    counts: Counts,
    has_code: bool,
    has_plain_ticks: bool,
    records_deopts: bool,
    last_time: Option<Nanos>,
}

/// What holds for one V8's addresses only. A file has several if logs were joined.
#[derive(Default)]
struct Isolate {
    code: CodeMap,
    /// The last code of each function, by the address of its `SharedFunctionInfo`.
    functions: HashMap<u64, CodeId>,
    paths: Paths,
    positions: Positions,
    symbols: BTreeMap<u64, NativeSymbol>,
    events: jit::Events,
    caches: Caches,
    has_caches: bool,
    /// It holds the text of its scripts.
    has_texts: bool,
    has_old_states: bool,
    has_positions: bool,
    has_ended: bool,
    /// It has the lines that `jitlens record` adds.
    is_extended: bool,
}

impl Log {
    pub(super) fn new(no_maps: SourceMaps) -> Self {
        Self { isolate: Isolate::new(&no_maps), no_maps, ..Self::default() }
    }

    pub(super) fn reader(kind: &[u8]) -> Option<Reader> {
        Some(match kind {
            b"code-creation" => Self::creation,
            b"code-source-info" => Self::source_info,
            b"code-move" => Self::movement,
            b"sfi-move" => Self::function_movement,
            b"code-delete" => Self::deletion,
            b"code-deopt" => Self::deopt,
            b"code-disable-optimization" => Self::exclusion,
            b"shared-library" => Self::library,
            b"new" => Self::reservation,
            b"v8-version" => Self::version,
            b"profiler" => Self::profiler,
            b"script-source" => Self::script_source,
            b"jitlens" => Self::addition,
            b"LoadIC" => |log, fields, _| log.miss(Access::Read, fields),
            b"StoreIC" => |log, fields, _| log.miss(Access::Write, fields),
            b"KeyedLoadIC" => |log, fields, _| log.miss(Access::KeyedRead, fields),
            b"KeyedStoreIC" => |log, fields, _| log.miss(Access::KeyedWrite, fields),
            b"map" => Self::shape,
            _ => return None,
        })
    }

    /// The first line of a log, so also where the next begins if several were joined.
    fn version(&mut self, mut fields: &[u8], out: &mut Builder) -> Option<()> {
        let [major, minor, build] = next_fields(&mut fields).map(integer);
        out.fact("VM", format!("V8 {}.{}.{}", major?, minor?, build?));
        self.end_isolate(out);
        self.isolate.has_old_states = (major?, minor?) < (6, 2);
        Some(())
    }

    fn profiler(&mut self, fields: &[u8], out: &mut Builder) -> Option<()> {
        // Old versions give milliseconds, and quote the word.
        if let Some(interval) = fields.strip_prefix(b"begin,").and_then(integer) {
            out.fact("sampled every", format!("{} ms", interval as f64 / 1000.0));
            self.isolate.has_ended = false;
        } else if fields == b"end" && std::mem::replace(&mut self.isolate.has_ended, true) {
            // Each writes from the file's start, so the one that wrote less leaves only its end.
            let message = "workers wrote over each other in this log; record without \
                           `--no-logfile-per-isolate`";
            out.lose_many(LossKind::Dropped, message, 1);
        }
        Some(())
    }

    /// A line that `jitlens record` added. Those of a later release are passed over.
    fn addition(&mut self, fields: &[u8], _: &mut Builder) -> Option<()> {
        self.isolate.is_extended = true;
        let (kind, mut rest) = split_field(fields);
        match kind {
            // V8 does not log its flags. This tells no deoptimisations from none recorded.
            b"log-deopt" => self.records_deopts = true,
            b"symbol" => {
                let [start, end] = next_fields(&mut rest).map(hex);
                let symbol = NativeSymbol { end: end?, mangled: rest.into(), frame: None };
                self.isolate.symbols.insert(start?, symbol);
                self.counts.has_symbols = true;
            }
            b"lines" => {
                let script = integer(next_field(&mut rest))?;
                let lengths: Option<Vec<u32>> = rest.split_str(",").map(integer_as).collect();
                self.isolate.positions.add_lines(script, &lengths?)?;
            }
            b"source-map" if !self.isolate.has_texts => {
                let script = text_of(next_field(&mut rest));
                self.isolate.code.codes.maps.add(&script, serde_json::from_slice(rest).ok()?);
            }
            _ => {}
        }
        Some(())
    }

    /// A log with these lines is read in full, as they are of use only with the callers of
    /// builtins. One that cannot be placed is passed over.
    fn miss(&mut self, access: Access, fields: &[u8]) -> Option<()> {
        let Isolate { caches, has_caches, code, paths, .. } = &mut self.isolate;
        *has_caches = true;
        paths.set_coarse(false);
        caches.add_miss(access, fields, code);
        Some(())
    }

    fn shape(&mut self, fields: &[u8], _: &mut Builder) -> Option<()> {
        self.isolate.caches.add_shape(fields, &self.isolate.code);
        Some(())
    }

    /// `ID,SCRIPT,TEXT`. `jitlens record` keeps source text out of the log, so one that has it is
    /// read as plain.
    fn script_source(&mut self, mut fields: &[u8], out: &mut Builder) -> Option<()> {
        out.fact("before sharing", "this file holds the source text of the scripts");
        self.isolate.has_texts = true;
        // `node --prof-process` does not look into the copy either.
        self.isolate.code.builtins_copy.code_range = None;
        self.isolate.paths.set_coarse(!self.isolate.has_caches);
        let [_id, script] = next_fields(&mut fields);
        if !script.starts_with(b"node:") && fields.contains_str("sourceMappingURL=") {
            self.isolate.code.codes.maps.add_text(&text_of(script), &text_of(fields));
        }
        Some(())
    }

    /// `PATH,START,END[,SLIDE]`
    fn library(&mut self, fields: &[u8], _: &mut Builder) -> Option<()> {
        let (path, mut rest) = fields.split_once_str(",0x")?;
        let [start, end] = next_fields(&mut rest).map(hex);
        self.isolate.code.add_library(start?..end?, unquoted(path));
        Some(())
    }

    /// `WHAT,ADDRESS,SIZE`. Only one of these lines is of use.
    fn reservation(&mut self, mut fields: &[u8], _: &mut Builder) -> Option<()> {
        if let [b"CodeRange", start] = next_fields(&mut fields) {
            self.isolate.code.builtins_copy.code_range = hex(start);
        }
        Some(())
    }

    /// `TAG,KIND,TIME,ADDRESS,SIZE,NAME[,SFI,MARK]`, with no time in old versions.
    fn creation(&mut self, mut fields: &[u8], out: &mut Builder) -> Option<()> {
        let [tag, _kind, third] = next_fields(&mut fields);
        let (time, start) = if third.starts_with(b"0x") {
            (None, hex(third)?)
        } else {
            (Some(microseconds(third)?), hex(next_field(&mut fields))?)
        };
        let size = integer(next_field(&mut fields))?;
        let codes = &mut self.isolate.code.codes;
        let code;
        if tag != b"RegExp"
            && let Some(function) = FunctionFields::split(fields)
        {
            let tier = KnownTier::of_v8_mark(function.mark);
            code = codes.add(Kind::Function(tier), unquoted(function.name).into());
            if let Some(earlier) = self.isolate.functions.insert(function.identity, code)
                && codes[earlier].name == codes[code].name
            {
                codes[code].first = codes[earlier].first;
            }
            self.isolate.events.compilation(code, function.mark, size, time, out);
        } else {
            code = codes.add(Kind::Stub, [tag, b":", unquoted(fields)].concat().into());
        }
        if matches!(tag, b"Builtin" | b"BytecodeHandler") {
            self.isolate.code.builtins_copy.add_builtin(start, size);
        }
        self.isolate.code.place(code, start, size);
        self.has_code = true;
        self.last_time = time;
        Some(())
    }

    /// `ADDRESS,SCRIPT,START,END,POSITIONS,INLININGS,FUNCTIONS`. A line that cannot be read only
    /// leaves its code without positions.
    fn source_info(&mut self, fields: &[u8], _: &mut Builder) -> Option<()> {
        if !self.isolate.paths.is_coarse {
            self.isolate.add_source_info(fields);
        }
        Some(())
    }

    fn movement(&mut self, mut fields: &[u8], _: &mut Builder) -> Option<()> {
        let [from, to] = next_fields(&mut fields).map(hex);
        self.isolate.code.relocate(from?, to?);
        Some(())
    }

    fn function_movement(&mut self, mut fields: &[u8], _: &mut Builder) -> Option<()> {
        let [from, to] = next_fields(&mut fields).map(hex);
        if let Some(code) = self.isolate.functions.remove(&from?) {
            self.isolate.functions.insert(to?, code);
        }
        Some(())
    }

    fn deletion(&mut self, mut fields: &[u8], _: &mut Builder) -> Option<()> {
        self.isolate.code.remove(hex(next_field(&mut fields))?);
        Some(())
    }

    fn deopt(&mut self, fields: &[u8], out: &mut Builder) -> Option<()> {
        self.last_time = Some(self.isolate.events.deopt(fields, &mut self.isolate.code, out)?);
        self.records_deopts = true;
        Some(())
    }

    fn exclusion(&mut self, fields: &[u8], out: &mut Builder) -> Option<()> {
        let event = jit::exclusion(fields, self.last_time, out)?;
        out.event(event);
        Some(())
    }

    pub(super) fn tick(&mut self, tick: &Tick, fresh: &[u64], out: &mut Builder) {
        let Isolate { paths, code, .. } = &mut self.isolate;
        paths.add(tick, fresh, code, out);
        let message = "V8's buffer overflowed, and it dropped ticks";
        out.lose_many(LossKind::Dropped, message, tick.follows_overflow.into());
        self.counts.all += 1;
        self.counts.deep += u64::from(paths.depth() >= FRAMES_KEPT);
    }

    /// Turns the ticks so far into samples.
    fn end_isolate(&mut self, out: &mut Builder) {
        let mut isolate = std::mem::replace(&mut self.isolate, Isolate::new(&self.no_maps));
        isolate.name_events(out);
        if isolate.paths.ticks.is_empty() {
            return;
        }
        let is_full = (isolate.is_extended || isolate.has_caches) && !isolate.paths.is_coarse;
        if is_full && !isolate.is_extended {
            isolate.positions.add_lines_of_files(&isolate.code.codes);
        }
        if !(is_full && isolate.has_positions) {
            self.counts.without_inlining += isolate.paths.ticks.len() as u64;
        }
        self.has_plain_ticks |= !is_full;
        self.counts.changed_scripts += isolate.positions.drop_changed_scripts(&isolate.code.codes);
        let table = *self.table.get_or_insert_with(|| out.table([Metric::samples()]));
        let mut namer = Namer {
            codes: &mut isolate.code.codes,
            positions: &mut isolate.positions,
            symbols: &mut isolate.symbols,
            counts: &mut self.counts,
            detail: if is_full { Detail::Full } else { Detail::Plain },
            has_old_states: isolate.has_old_states,
            frames: HashMap::default(),
        };
        namer.add_samples(&isolate.paths, table, out);
    }

    pub(super) fn finish(mut self, out: &mut Builder) -> Result<()> {
        if !self.has_code && self.counts.all == 0 {
            return Err(Error::invalid("it has no ticks and no code")
                .with_help("record with `node --prof`"));
        }
        self.end_isolate(out);
        let source = out.source();
        source.vm = Some(v8::ID);
        source.uptime_at_zero = Some(0);
        if self.table.is_some() && !self.has_plain_ticks {
            source.signals.push(Signal::BuiltinCallers);
        }
        if self.has_code {
            source.jit = Some(JitCoverage {
                every_compilation: true,
                deopts: self.records_deopts,
                ..JitCoverage::default()
            });
        }
        self.counts.add_notes(out);
        if !self.records_deopts {
            out.note(
                Topic::Jit,
                "the log has no deoptimisations, and would have none without `node --log-deopt`",
            );
        }
        Ok(())
    }
}

impl Isolate {
    fn new(no_maps: &SourceMaps) -> Self {
        let mut isolate = Self::default();
        isolate.code.codes.maps = no_maps.without_scripts();
        isolate
    }

    /// Gives the JIT's events and the inline caches their functions.
    fn name_events(&mut self, out: &mut Builder) {
        let codes = &mut self.code.codes;
        // The files may have changed since, so what the log itself holds comes first.
        if !self.is_extended && !self.has_texts {
            codes.find_maps();
        }
        codes.maps.add_notes(out);
        std::mem::take(&mut self.events).finish(codes, out);
        let source = out.source();
        source.caches.extend(std::mem::take(&mut self.caches).finish(codes));
        if self.has_caches && !source.records(Signal::InlineCaches) {
            source.signals.push(Signal::InlineCaches);
        }
    }

    fn add_source_info(&mut self, mut fields: &[u8]) -> Option<()> {
        let [address, script, start, _end] = next_fields(&mut fields);
        let code = self.code.find_function(hex(address)?)?.code;
        let (tables, identities) = fields.rsplit_once_str(",")?;
        let mut inlined = Vec::new();
        for identity in identities.split_str("S").skip(1) {
            inlined.push(self.functions.get(&hex(identity)?).copied());
        }
        self.code.codes[code].source = Some(Box::new(SourceInfo {
            script: integer(script)?,
            start: integer_as(start)?,
            tables: tables.into(),
            inlined: inlined.into(),
        }));
        self.has_positions = true;
        Some(())
    }
}

/// The end of a `code-creation` line for JavaScript.
struct FunctionFields<'a> {
    name: &'a [u8],
    /// The address of the function's `SharedFunctionInfo`.
    identity: u64,
    mark: &'a str,
}

impl<'a> FunctionFields<'a> {
    /// Splits `NAME,SFI,MARK` from the right, as the name can hold commas.
    fn split(fields: &'a [u8]) -> Option<Self> {
        let (rest, mark) = fields.rsplit_once_str(",")?;
        let (name, identity) = rest.rsplit_once_str(",")?;
        let identity = hex(identity.strip_prefix(b"0x")?)?;
        Some(Self { name, identity, mark: str::from_utf8(mark).ok()? })
    }
}
