//! What a thread finds in one block.

use std::ops::Range;

use jitlens_model::Nanos;

use super::line::{Entry, Parser, Success};
use super::methods::Method;
use crate::Options;
use crate::scan::blocks::Block;

/// A range of [`Parsed::text`].
pub(super) type Text = Range<usize>;

/// It owns its text, so that the merge can check all of it as UTF-8 at once.
#[derive(Default)]
pub(super) struct Parsed {
    /// Each with the last time before it in this block.
    pub(super) records: Vec<(Option<Nanos>, Record)>,
    pub(super) methods: Vec<Method>,
    keeps_methods: bool,
    pub(super) text: Vec<u8>,
    pub(super) last_time: Option<Nanos>,
    pub(super) has_timed_starts: bool,
    pub(super) has_log_lines: bool,
}

/// `method` is an index into [`Parsed::methods`], if they are kept.
pub(super) enum Record {
    Compiled { level: Text, method: Option<usize>, success: Success },
    Failed { level: Option<Text>, method: Option<usize>, reason: Text },
    Excluded { method: Option<usize>, reason: &'static str },
    CachesFull,
    Stopped(Text),
    EndOfStartUp,
    Fact(&'static str, Text),
    Damaged { offset: usize, is_ended: bool },
}

impl Parsed {
    pub(super) fn fill(&mut self, parser: &Parser, block: &Block, options: &Options) {
        self.keeps_methods = options.names_events;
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
                Entry::Stopped(words) => Record::Stopped(self.keep(words)),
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
        if !self.keeps_methods {
            return None;
        }
        self.methods.push(Method::keep(method, &mut self.text));
        Some(self.methods.len() - 1)
    }
}
