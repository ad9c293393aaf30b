//! What a thread finds in one block, before anything is joined by compile id.

use bstr::ByteSlice;
use jitlens_model::limits;
use jitlens_vm::hotspot;

use super::cache::size_in_arguments;
use super::names::Names;
use super::record::{
    Decision, HIGHEST_LEVEL, Header, NotCompilable, NotEntrant, Record, Site, Trap, number, stamp,
};
use super::symbols::Symbols;
use super::task::OpenTask;
use crate::scan::markup::{Tag, tags};

#[derive(Default)]
pub(super) struct Scanned {
    pub(super) records: Vec<Record>,
    pub(super) names: Names,
    pub(super) decisions: Vec<Decision>,
    /// The depth of nesting at the block's end and at its deepest, from 0 at its start.
    pub(super) depth: i64,
    pub(super) deepest: i64,
    /// The last record is a trap, so `<jvms>` tags are its frames.
    is_in_trap: bool,
}

impl Scanned {
    /// Forgets the last block, and scans `text`.
    pub(super) fn fill(&mut self, text: &[u8]) {
        self.clear();
        let mut symbols = Symbols::default();
        let mut task: Option<OpenTask> = None;
        for tag in tags(text) {
            self.depth += tag.depth_change();
            self.deepest = self.deepest.max(self.depth);
            match (tag.name, &mut task) {
                // Most tags are these.
                (b"dependency" | b"bc", _) => {}
                (b"!ENTITY", _) => self.records.push(Record::DeclaresEntity(tag.offset)),
                _ if !tag.is_whole() => self.broken(&tag, text),
                (b"task", _) => {
                    symbols.start_task();
                    task = self.open_task(&tag);
                }
                (b"task_done", _) => {
                    if let Some(task) = task.take() {
                        self.records.push(Record::Task(task.finish(&tag, &self.decisions)));
                    }
                }
                // These are never inside a task, so one that is still open has lost its end.
                (b"/task" | b"/fragment" | b"task_queued" | b"nmethod" | b"writer", Some(_))
                | (b"make_not_entrant" | b"make_not_compilable" | b"/hotspot_log", Some(_)) => {
                    task = None;
                    self.outside_task(&tag);
                }
                (_, Some(task)) => {
                    task.read(&tag, &mut symbols, &mut self.names, &mut self.decisions);
                    // Short ids can stand for long names, over and over.
                    if self.names.text.len() > 4 * limits::RECORD_BYTES {
                        self.records.push(Record::TooLarge);
                        return;
                    }
                }
                (_, None) => self.outside_task(&tag),
            }
        }
    }

    fn clear(&mut self) {
        self.records.clear();
        self.decisions.clear();
        self.names.text.clear();
        self.names.methods.clear();
        self.depth = 0;
        self.deepest = 0;
        self.is_in_trap = false;
    }

    /// Takes a tag that has no `>`.
    fn broken(&mut self, tag: &Tag<'_>, text: &[u8]) {
        let matters = matches!(tag.name, b"task" | b"task_done" | b"nmethod" | b"uncommon_trap");
        // A tag that the file's end cuts is reported with the missing end.
        if matters && text[tag.offset..].trim_ascii_end().contains(&b'\n') {
            self.records.push(Record::Damaged(tag.offset));
        }
    }

    fn open_task(&mut self, tag: &Tag<'_>) -> Option<OpenTask> {
        let Some(header) = self.header(tag) else {
            self.records.push(Record::Damaged(tag.offset));
            return None;
        };
        Some(OpenTask::new(header, self.decisions.len()))
    }

    fn outside_task(&mut self, tag: &Tag<'_>) {
        if tag.name == b"jvms" && self.is_in_trap {
            return self.frame_of_trap(tag);
        }
        // Without a thread, a trap was only planted in the code.
        self.is_in_trap = tag.name == b"uncommon_trap" && tag.value("thread").is_some();
        // `None` if the tag lacks what it must have.
        let record = match tag.name {
            b"task_queued" => self.header(tag).map(Record::Queued),
            b"nmethod" => self.header(tag).map(Record::Installed),
            b"uncommon_trap" if self.is_in_trap => Some(Record::Trap(self.trap(tag))),
            b"make_not_entrant" if tag.value("zombie").is_none() => self.not_entrant(tag),
            b"make_not_compilable" => self.not_compilable(tag),
            b"task_dequeued" => {
                let [id, time] = tag.values(["compile_id", "stamp"]);
                number(id).map(|id| Record::Dequeued { id, time: stamp(time) })
            }
            b"code_cache_full" => {
                let [free, time] = tag.values(["free_code_cache", "stamp"]);
                Some(Record::CacheFull { free: number(free), time: stamp(time) })
            }
            b"hotspot_log" => {
                let [pid, time] = tag.values(["process", "time_ms"]);
                Some(Record::Start { pid: number(pid), epoch_millis: number(time) })
            }
            b"release" => Some(Record::Release(self.names.keep(tag.content().trim_ascii()))),
            b"args" => match size_in_arguments(tag.content()) {
                Some(bytes) => Some(Record::CacheSize(bytes)),
                None => return,
            },
            b"fragment" => Some(Record::FragmentStart),
            b"/fragment" => Some(Record::FragmentEnd),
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
            level: number(level).unwrap_or(if is_native { 0 } else { HIGHEST_LEVEL }),
            is_osr: kind == Some(b"osr"),
            is_native,
            bytecode_bytes: if is_native { None } else { number(bytes) },
            code_bytes: number(size),
            time: stamp(time),
        })
    }

    fn not_entrant(&mut self, tag: &Tag<'_>) -> Option<Record> {
        let [id, thread, level, reason, time] =
            tag.values(["compile_id", "thread", "level", "reason", "stamp"]);
        Some(Record::NotEntrant(NotEntrant {
            id: number(id)?,
            thread: number(thread),
            level: number(level).unwrap_or(HIGHEST_LEVEL),
            reason: reason.map(|reason| self.names.keep(reason)),
            time: stamp(time),
        }))
    }

    fn not_compilable(&mut self, tag: &Tag<'_>) -> Option<Record> {
        let [method, level, reason, time] = tag.values(["method", "level", "reason", "stamp"]);
        Some(Record::NotCompilable(NotCompilable {
            method: self.names.keep_method(method)?,
            level: number(level),
            reason: reason.map(|reason| self.names.keep(reason)),
            time: stamp(time),
        }))
    }

    fn trap(&mut self, tag: &Tag<'_>) -> Trap {
        let [id, thread, level, reason, action, time] =
            tag.values(["compile_id", "thread", "level", "reason", "action", "stamp"]);
        let action = action.map(<[u8]>::to_str_lossy);
        Trap {
            id: number(id),
            thread: number(thread),
            level: number(level).unwrap_or(HIGHEST_LEVEL),
            reason: reason.map(|reason| self.names.keep(reason)),
            discards_code: action.is_none_or(|action| hotspot::trap_discards_code(&action)),
            time: stamp(time),
            site: None,
            outermost: None,
        }
    }

    /// A trap's frames come innermost first.
    fn frame_of_trap(&mut self, tag: &Tag<'_>) {
        let [bci, method] = tag.values(["bci", "method"]);
        if let Some(method) = self.names.keep_method(method)
            && let Some(Record::Trap(trap)) = self.records.last_mut()
        {
            trap.site.get_or_insert(Site { method, bytecode_index: number(bci) });
            trap.outermost = Some(method);
        }
    }
}
