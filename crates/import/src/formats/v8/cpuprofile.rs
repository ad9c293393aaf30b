//! V8's sampled profile, from `node --cpu-prof`, Deno, DevTools or the inspector's `Profiler.stop`.
//!
//! ```text
//! {"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": [2]},
//!            {"id": 2, "callFrame": {"functionName": "fib", "url": "file:///a.js", "lineNumber": 0}, "hitCount": 2}],
//!  "startTime": 100, "endTime": 2300, "samples": [2, 2], "timeDeltas": [150, 1050]}
//! ```
//!
//! `hitCount` disagrees with `samples` in real files, so it counts only where there are no samples.
//! A delta can be negative. Until 2016 the nodes were nested under `head`, and the start and end
//! were in seconds.

mod host;
mod node_ids;
mod part;
mod recording;
mod tree;

use jitlens_model::{Builder, Error, Result, ThreadId};
use jitlens_vm::labels::base_name;

use crate::scan::json::{Json, has_path, may_go_on};
use crate::{Confidence, Importer, Input};
pub(crate) use part::{Part, activity_of_label};
pub(super) use recording::{Recording, add_recordings};
pub(super) use tree::Tree;

pub(crate) struct CpuProfile;

impl Importer for CpuProfile {
    fn name(&self) -> &'static str {
        "cpuprofile"
    }

    fn title(&self) -> &'static str {
        "a V8 CPU profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        if has_path(head, &["head", "selfSize"]) {
            return Confidence::No;
        }
        let path = ["result", "profile", "nodes", "callFrame"];
        let has_nodes = (0..3).any(|wrappers| has_path(head, &path[wrappers..]));
        if has_nodes
            || has_path(head, &["head", "functionName"])
            || has_path(head, &["head", "callFrame"])
        {
            return Confidence::Certain;
        }
        Confidence::Maybe.when(
            may_go_on(head) && (has_path(head, &["samples"]) || has_path(head, &["timeDeltas"])),
        )
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let options = input.options;
        let mut json = Json::new(input)?;
        let mut part = Part::default();
        let outcome = part.read(&mut json, out);
        if part.is_of_heap {
            return Err(Error::invalid("this is a V8 heap profile, and no CPU profile")
                .with_help("read it with `--from heapprofile`"));
        }
        json.finish(outcome, !part.nodes.is_empty(), out)?;
        if part.nodes.is_empty() {
            return Err(Error::invalid("the profile is empty: it has no `nodes`")
                .with_help("record with `node --cpu-prof`, and let the program end by itself"));
        }
        let thread = thread_from_path(out);
        add_recordings(&[Recording { thread, start: part.start, parts: vec![part] }], options, out)
    }
}

/// Node writes a file for each thread, and only its name says which:
/// `CPU.DATE.TIME.PID.THREAD.SEQUENCE.cpuprofile`.
fn thread_from_path(out: &mut Builder) -> Option<ThreadId> {
    let words: Vec<_> = base_name(&out.source().path).split('.').collect();
    let ["CPU", _, _, pid, thread, _, "cpuprofile", ..] = words[..] else { return None };
    let (pid, thread): (u64, i64) = (pid.parse().ok()?, thread.parse().ok()?);
    out.source().pid = Some(pid);
    Some(out.thread(
        &if thread == 0 { "main".to_owned() } else { format!("worker {thread}") },
        Some(thread),
    ))
}
