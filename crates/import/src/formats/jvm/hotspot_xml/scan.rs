//! What a worker finds in one block, before anything is joined by compile id.

use bstr::ByteSlice;
use jitlens_model::{Nanos, limits};
use jitlens_vm::hotspot;

use super::names::{Method, Names, Text};
use super::tag::{Tag, number, stamp, tags};
use super::task::{Decision, OpenTask, Symbols, Task};
use crate::scan::lines::first_word;

/// The attributes that name a compilation.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) id: u32,
    pub(super) method: Method,
    pub(super) level: u8,
    pub(super) is_osr: bool,
    pub(super) is_native: bool,
    pub(super) bytecode_bytes: Option<u32>,
    pub(super) code_bytes: Option<u32>,
    pub(super) time: Option<Nanos>,
}

pub(super) struct Trap {
    pub(super) id: Option<u32>,
    pub(super) thread: Option<u64>,
    pub(super) level: u8,
    pub(super) reason: Option<Text>,
    pub(super) discards_code: bool,
    pub(super) time: Option<Nanos>,
    /// The innermost frame's method and bytecode index.
    pub(super) site: Option<(Method, Option<u32>)>,
    pub(super) outermost: Option<Method>,
}

pub(super) enum Record {
    Start {
        pid: Option<u64>,
        epoch_millis: Option<i64>,
    },
    Release(Text),
    CacheSize(u64),
    Queued(Header),
    Dequeued {
        id: u32,
        time: Option<Nanos>,
    },
    Installed(Header),
    Trap(Trap),
    NotEntrant {
        id: u32,
        thread: Option<u64>,
        level: u8,
        reason: Option<Text>,
        time: Option<Nanos>,
    },
    NotCompilable {
        method: Method,
        level: Option<u8>,
        reason: Option<Text>,
        time: Option<Nanos>,
    },
    CacheFull {
        free: Option<u64>,
        time: Option<Nanos>,
    },
    Task(Task),
    /// The start or end of a compilation that was running at exit.
    Fragment(bool),
    End,
    Damaged(usize),
    DeclaresEntity(usize),
    TooLarge,
}

#[derive(Default)]
pub(super) struct Scanned {
    pub(super) records: Vec<Record>,
    pub(super) names: Names,
    pub(super) decisions: Vec<Decision>,
    /// The depth of nesting at the block's end and at its deepest, from 0 at its start.
    pub(super) depth: i64,
    pub(super) deepest: i64,
}

impl Scanned {
    pub(super) fn fill(&mut self, text: &[u8]) {
        self.records.clear();
        self.decisions.clear();
        self.names.text.clear();
        self.names.methods.clear();
        (self.depth, self.deepest) = (0, 0);
        let mut symbols = Symbols::default();
        let mut task: Option<OpenTask> = None;
        let mut is_in_trap = false;
        for tag in tags(text) {
            self.depth += tag.depth();
            self.deepest = self.deepest.max(self.depth);
            let record = match (tag.name, &mut task) {
                // Most tags are these.
                (b"dependency" | b"bc", _) => continue,
                (b"!ENTITY", _) => Some(Record::DeclaresEntity(tag.offset)),
                (b"task" | b"task_done" | b"nmethod" | b"uncommon_trap", _) if !tag.is_whole => {
                    None
                }
                _ if !tag.is_whole => continue,
                (b"task", _) => {
                    symbols.start_task();
                    task =
                        self.header(&tag).map(|header| OpenTask::new(header, self.decisions.len()));
                    if task.is_some() {
                        continue;
                    }
                    None
                }
                (b"task_done", _) => match task.take() {
                    Some(task) => Some(Record::Task(task.finish(&tag, &self.decisions))),
                    None => continue,
                },
                // Nothing outside a task is about it, wherever the block began.
                (b"/task" | b"/fragment" | b"task_queued" | b"nmethod" | b"writer", Some(_))
                | (b"make_not_entrant" | b"make_not_compilable" | b"/hotspot_log", Some(_)) => {
                    task = None;
                    self.outside_task(&tag, &mut is_in_trap);
                    continue;
                }
                (_, Some(task)) => {
                    task.read(&tag, &mut symbols, &mut self.names, &mut self.decisions);
                    if self.names.text.len() > 4 * limits::RECORD_BYTES {
                        return self.records.push(Record::TooLarge);
                    }
                    continue;
                }
                (_, None) => {
                    self.outside_task(&tag, &mut is_in_trap);
                    continue;
                }
            };
            // A tag that the file's end cuts is reported with the missing end.
            if record.is_some()
                || tag.is_whole
                || text[tag.offset..].trim_ascii_end().contains(&b'\n')
            {
                self.records.push(record.unwrap_or(Record::Damaged(tag.offset)));
            }
        }
    }

    fn outside_task(&mut self, tag: &Tag<'_>, is_in_trap: &mut bool) {
        if tag.name == b"jvms" && *is_in_trap {
            return self.frame_of_trap(tag);
        }
        // Without a thread, a trap was only planted in the code.
        *is_in_trap = tag.name == b"uncommon_trap" && tag.value("thread").is_some();
        let record = match tag.name {
            b"task_queued" => self.header(tag).map(Record::Queued),
            b"nmethod" => self.header(tag).map(Record::Installed),
            b"uncommon_trap" if *is_in_trap => Some(self.trap(tag)),
            b"make_not_entrant" if tag.value("zombie").is_none() => {
                let [id, thread, level, reason, time] =
                    tag.values(["compile_id", "thread", "level", "reason", "stamp"]);
                let (level, reason) =
                    (number(level).unwrap_or(4), reason.map(|reason| self.names.keep(reason)));
                number(id).map(|id| Record::NotEntrant {
                    id,
                    thread: number(thread),
                    level,
                    reason,
                    time: stamp(time),
                })
            }
            b"make_not_compilable" => {
                let [method, level, reason, time] =
                    tag.values(["method", "level", "reason", "stamp"]);
                let (level, reason) = (number(level), reason.map(|reason| self.names.keep(reason)));
                let method = self.names.keep_method(method);
                method.map(|method| Record::NotCompilable {
                    method,
                    level,
                    reason,
                    time: stamp(time),
                })
            }
            b"task_dequeued" => number(tag.value("compile_id"))
                .map(|id| Record::Dequeued { id, time: stamp(tag.value("stamp")) }),
            b"code_cache_full" => Some(Record::CacheFull {
                free: number(tag.value("free_code_cache")),
                time: stamp(tag.value("stamp")),
            }),
            b"hotspot_log" => Some(Record::Start {
                pid: number(tag.value("process")),
                epoch_millis: number(tag.value("time_ms")),
            }),
            b"release" => Some(Record::Release(self.names.keep(tag.text.trim_ascii()))),
            b"args" => return self.records.extend(cache_size(tag.text).map(Record::CacheSize)),
            b"fragment" | b"/fragment" => Some(Record::Fragment(tag.name == b"fragment")),
            b"/hotspot_log" => Some(Record::End),
            _ => return,
        };
        self.records.push(record.unwrap_or(Record::Damaged(tag.offset)));
    }

    fn header(&mut self, tag: &Tag<'_>) -> Option<Header> {
        let [id, method, kind, level, bytes, size, time] =
            tag.values(["compile_id", "method", "compile_kind", "level", "bytes", "size", "stamp"]);
        let is_native = kind == Some(b"c2n") || level == Some(b"0");
        Some(Header {
            id: number(id)?,
            method: self.names.keep_method(method)?,
            level: number(level).unwrap_or(if is_native { 0 } else { 4 }),
            is_osr: kind == Some(b"osr"),
            is_native,
            bytecode_bytes: number(bytes).filter(|_| !is_native),
            code_bytes: number(size),
            time: stamp(time),
        })
    }

    fn trap(&mut self, tag: &Tag<'_>) -> Record {
        let [id, thread, level, reason, action, time] =
            tag.values(["compile_id", "thread", "level", "reason", "action", "stamp"]);
        Record::Trap(Trap {
            id: number(id),
            thread: number(thread),
            level: number(level).unwrap_or(4),
            reason: reason.map(|reason| self.names.keep(reason)),
            discards_code: action
                .is_none_or(|action| hotspot::trap_discards_code(&action.to_str_lossy())),
            time: stamp(time),
            site: None,
            outermost: None,
        })
    }

    fn frame_of_trap(&mut self, tag: &Tag<'_>) {
        let [bci, method] = tag.values(["bci", "method"]);
        if let (Some(Record::Trap(trap)), Some(method)) =
            (self.records.last_mut(), self.names.keep_method(method))
        {
            trap.site.get_or_insert((method, number(bci)));
            trap.outermost = Some(method);
        }
    }
}

/// The last `-XX:ReservedCodeCacheSize=` among the VM's arguments, in bytes.
fn cache_size(arguments: &[u8]) -> Option<u64> {
    let (value, _) = first_word(arguments.rsplit_once_str("-XX:ReservedCodeCacheSize=")?.1);
    let (unit, digits) = value.split_last()?;
    match b"kmg".iter().position(|known| known.eq_ignore_ascii_case(unit)) {
        Some(index) => number::<u64>(Some(digits))?.checked_mul(1 << (10 * (index + 1))),
        None => number(Some(value)),
    }
}
