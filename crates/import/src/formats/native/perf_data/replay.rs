//! Goes through the samples in order of time, with every process as it was at that moment.

use std::rc::Rc;

use foldhash::HashMap;
use jitlens_model::{Builder, Error, FrameId, Pid, Result, Sample, ThreadId, Topic, limits};

use super::super::perf_samples::{DEPTH_LIMIT, PerfSamples};
use super::event::{Event, field};
use super::frames::Frames;
use super::jit_files::Load;
use super::recording::{
    Change, KERNEL_CONTEXT, KERNEL_PID, RawSample, Recording, USER_CONTEXT, is_context,
};
use super::spaces::Role;

pub(super) fn run(recording: &Recording, frames: &mut Frames<'_>, out: &mut Builder) -> Result<()> {
    let names: Vec<String> = recording.events.iter().map(Event::name).collect();
    let mut loads = frames.jit.loads(out).into_iter().peekable();
    let mut changes = recording.changes.iter().peekable();
    let mut replay = Replay::default();
    let mut samples = PerfSamples::default();
    let mut stack = Vec::new();
    for raw in &recording.samples {
        while let Some((_, change)) = changes.next_if(|(time, _)| *time <= raw.time) {
            replay.change(change, frames)?;
        }
        while let Some(load) = loads.next_if(|load| load.time <= raw.time) {
            place(&load, frames);
        }
        walk(raw, frames, &mut stack, out);
        samples.at_depth_limit += u64::from(stack.len() == DEPTH_LIMIT);

        let event = &recording.events[usize::from(raw.event)];
        let mut sample = Sample::of(out.stack_of(stack.drain(..).rev()));
        sample.time = event.has(field::TIME).then_some(raw.time);
        let mut pid = None;
        if event.has(field::TID) {
            pid = Some(i64::from(raw.pid as i32));
            sample.pid = Pid::new(raw.pid.into()).filter(|_| raw.pid != KERNEL_PID);
            sample.thread = Some(replay.thread(raw.tid, out));
        }
        samples.add(
            names[usize::from(raw.event)].as_bytes(),
            Some(raw.weight),
            pid,
            sample,
            out,
        )?;
        out.check()?;
    }

    if let Some(why) = recording.events.iter().find_map(Event::unwinding) {
        let text = format!("the callers are missing: {why}, which only `perf script` can do");
        out.note(Topic::Stacks, text);
    }
    let first = samples.finish(out);
    out.source().epoch_at_zero = recording.features.epoch.and_then(|it| it.checked_add(first?));
    Ok(())
}

fn place(load: &Load, frames: &mut Frames<'_>) {
    let range = &frames.jit.blob(load.blob).range;
    let space = frames.spaces.of(load.pid);
    let map = if frames.jit.is_from_map(load.blob) { &mut space.names } else { &mut space.blobs };
    map.insert(range.clone(), load.blob);
    space.forget(range);
}

/// Adds a sample's frames to `stack`, leaf first.
fn walk(sample: &RawSample, frames: &mut Frames<'_>, stack: &mut Vec<FrameId>, out: &mut Builder) {
    let mut pid = sample.pid;
    let mut role = if sample.has_skid { Role::LeafWithSkid } else { Role::Leaf };
    if !frames.reads_code {
        role = Role::Caller;
    }
    for &word in frames.recording.chains.get(sample.chain) {
        match word {
            KERNEL_CONTEXT => pid = KERNEL_PID,
            USER_CONTEXT => pid = sample.pid,
            // A guest's or the hypervisor's frames follow, or the unwinder has lost its way.
            _ if is_context(word) => return,
            address => {
                stack.push(frames.at(pid, address, role, out));
                role = Role::Caller;
            }
        }
    }
}

#[derive(Default)]
struct Replay<'a> {
    threads: HashMap<u32, Thread<'a>>,
    copied_mappings: usize,
}

#[derive(Clone, Copy, Default)]
struct Thread<'a> {
    name: Option<&'a str>,
    /// Once it has had a sample under this name.
    id: Option<ThreadId>,
}

impl<'a> Replay<'a> {
    fn change(&mut self, change: &'a Change, frames: &mut Frames<'_>) -> Result<()> {
        let spaces = &mut frames.spaces;
        match *change {
            Change::Map(index) => {
                let mapping = &frames.recording.mappings[index];
                self.copied_mappings += spaces.of(mapping.pid).map(&mapping.range, index);
            }
            Change::Name { pid, tid, ref name, is_exec } => {
                self.threads.insert(tid, Thread { name: Some(name), id: None });
                if is_exec {
                    spaces.of(pid).exec();
                }
            }
            Change::Fork { pid, parent_pid, tid, parent_tid } => {
                let name = self.threads.get(&parent_tid).and_then(|parent| parent.name);
                self.threads.insert(tid, Thread { name, id: None });
                if pid != parent_pid {
                    let inherited = Rc::clone(&spaces.of(parent_pid).mappings);
                    spaces.of(pid).start_with(inherited);
                }
            }
        }
        if self.copied_mappings > limits::MAPPINGS {
            let message = format!("more than {} mappings, which is the limit", limits::MAPPINGS);
            return Err(Error::limit(message).with_help("record fewer processes"));
        }
        Ok(())
    }

    fn thread(&mut self, tid: u32, out: &mut Builder) -> ThreadId {
        let thread = self.threads.entry(tid).or_default();
        let number = i64::from(tid as i32);
        *thread.id.get_or_insert_with(|| match thread.name {
            Some(name) => out.thread(name, Some(number)),
            None if tid == 0 => out.thread("swapper", Some(0)),
            None => out.thread(&format!(":{number}"), Some(number)),
        })
    }
}
