//! The traces and tables of one run of the VM, and the samples that they make.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{
    Activity, Builder, FunctionKind, LossKind, Profile, Sample, StackId, ThreadId, Topic,
};
use jitlens_vm::hotspot;

use super::tables::{Kind, Row, Table};
use super::traces::describe;

#[derive(Clone, Copy)]
pub(super) struct Trace {
    pub(super) stack: StackId,
    pub(super) thread: Option<u64>,
    pub(super) depth: usize,
}

/// What belongs to one run of the VM. Reports that were joined end to end reuse each other's
/// numbers.
#[derive(Default)]
pub(super) struct Run {
    pub(super) has_heading: bool,
    pub(super) traces: HashMap<u64, Trace>,
    pub(super) threads: HashMap<u64, ThreadId>,
    pub(super) tables: Vec<Table>,
    /// The agent prints traces just before the section that needs them.
    pub(super) awaits_section: bool,
}

impl Run {
    pub(super) fn sample(&self, kind: Kind, row: &Row, out: &mut Builder) -> Sample {
        let trace = self.traces.get(&row.trace);
        if trace.is_none() {
            let message = "a row's trace is missing, so its callers are unknown";
            out.lose_many(LossKind::Malformed, message, 1);
        }
        let thread = trace.and_then(|trace| trace.thread).map(|id| self.thread(id, out));
        let name = row.name.to_str_lossy();
        if kind == Kind::Sites {
            let class = out.named_frame(&format!("new {name}"), FunctionKind::Label);
            let stack = out.stack(trace.map(|trace| trace.stack), class);
            return Sample { thread, ..Sample::of(stack) };
        }
        let stack = match trace {
            Some(trace) => trace.stack,
            None if name == "<empty trace>" => out.stack_of([]),
            None => {
                let leaf = describe(&row.name, out);
                out.stack_of([leaf])
            }
        };
        let activity = if hotspot::is_waiting_method(&name) { Some(Activity::Idle) } else { None };
        Sample { thread, activity, ..Sample::of(stack) }
    }

    fn thread(&self, id: u64, out: &mut Builder) -> ThreadId {
        match self.threads.get(&id) {
            Some(&thread) => thread,
            None => out.thread(&format!("thread {id}"), id.try_into().ok()),
        }
    }

    /// The agent does not mark a trace that it cut. One of the greatest length that no thread
    /// starts in surely was.
    pub(super) fn note_depth(&self, out: &mut Builder) {
        let Some(table) = self.tables.first() else { return };
        let deepest = self.traces.values().map(|trace| trace.depth).max().unwrap_or(0);
        if deepest == 0 {
            return;
        }
        let mut is_cut = HashMap::default();
        let mut cut_weight = 0;
        for row in &table.rows {
            let Some(trace) = self.traces.get(&row.trace) else { continue };
            let judge = || trace.depth == deepest && !starts_at_entry(out.profile(), trace.stack);
            if *is_cut.entry(row.trace).or_insert_with(judge) {
                cut_weight += u128::from(row.weights[0]);
            }
        }
        let percent = cut_weight * 100 / table.listed().max(1);
        if percent > 0 {
            let text = format!(
                "{percent}% of the weight is in stacks that stop at {deepest} frames, so roots \
                 and totals lack their outer callers; record with a greater `depth=`"
            );
            out.note(Topic::Stacks, text);
        }
    }
}

fn starts_at_entry(profile: &Profile, stack: StackId) -> bool {
    let root = profile.frames_of(stack).last().map(|frame| profile.spelling(frame));
    root.is_some_and(|name| name.ends_with(".main") || name.ends_with("Thread.run"))
}
