//! What a tick log cannot show, in words.

use jitlens_model::{Builder, Topic};
use jitlens_vm::v8;

/// V8 keeps this many frames of a stack, and drops the outer ones.
pub(super) const FRAMES_KEPT: usize = 255;

/// Numbers of ticks, but for the last.
#[derive(Default)]
pub(super) struct Counts {
    pub(super) all: u64,
    /// In a log whose frames do not show inlined functions.
    pub(super) without_inlining: u64,
    /// In optimised code that has no table of positions, where the log has such tables.
    pub(super) without_table: u64,
    pub(super) deep: u64,
    pub(super) unnamed_native: u64,
    pub(super) unknown: u64,
    pub(super) restored: u64,
    pub(super) marked: u64,
    /// In a builtin, in a log in which no skipped frame is looked for.
    pub(super) unrestored: u64,
    pub(super) changed_scripts: usize,
    /// Whether `jitlens record` has added the symbols that it found.
    pub(super) has_symbols: bool,
}

impl Counts {
    pub(super) fn add_notes(&self, out: &mut Builder) {
        out.note(
            Topic::Split,
            "ticks follow the wall clock on the JavaScript thread alone, so compiling and \
             collecting on other threads do not show; `perf record` with `node --perf-basic-prof` \
             sees them",
        );
        for note in self.notes_on_stacks() {
            out.note(Topic::Stacks, note);
        }
    }

    fn notes_on_stacks(&self) -> Vec<String> {
        let Self { all, deep, unknown, restored, marked, unrestored, changed_scripts, .. } = *self;
        let mut notes = Vec::new();
        if self.without_inlining > 0 {
            let note =
                "a tick log has no frames for inlined functions: their time is their caller's";
            notes.push(note.to_owned());
        }
        if self.without_inlining == 0 && self.is_much(self.without_table) {
            notes.push(format!(
                "{} of {all} ticks are in code for which V8 logs no positions, such as Maglev's: \
                 they have no line, and what it inlined counts as its caller",
                self.without_table
            ));
        }
        if self.is_much(self.unnamed_native) && self.has_symbols {
            let note = "native code without symbols shows as its library; `record --machine-code` \
                        also uses separate debug files";
            notes.push(note.to_owned());
        } else if self.is_much(self.unnamed_native) {
            let note = "a tick log has no names for C++ functions, which show as their library; \
                        `jitlens record` names them where the library has symbols";
            notes.push(note.to_owned());
        }
        if self.is_much(unknown) {
            notes.push(format!(
                "{unknown} of {all} ticks are at addresses that the log does not name, most likely \
                 V8's copy of its builtins; record with `node --no-short-builtin-calls` to name them"
            ));
        }
        if self.is_much(unrestored) {
            notes.push(format!(
                "{unrestored} of {all} ticks are in builtins, for many of which V8 leaves out the \
                 calling function, so that they show under its caller; `jitlens record` restores it"
            ));
        }
        if restored + marked > 0 {
            notes.push(format!(
                "V8 left out the function that called a builtin in {} of {all} ticks: in \
                 {restored} it is inferred from other ticks, and in {marked} it shows as `{}`",
                restored + marked,
                v8::SKIPPED_FRAME
            ));
        }
        if deep > 0 {
            notes.push(format!(
                "{deep} of {all} ticks reach V8's limit of {FRAMES_KEPT} frames and lack their \
                 outer ones, so callers' totals are too low"
            ));
        }
        if changed_scripts > 0 {
            notes.push(format!(
                "frames have no running line in {changed_scripts} of the scripts, whose files are \
                 not the text that ran; their functions' lines are those of that text"
            ));
        }
        notes
    }

    fn is_much(&self, ticks: u64) -> bool {
        ticks * 20 > self.all
    }
}
