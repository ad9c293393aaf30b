//! Builds a profile's stacks anew, without hidden frames and with threads as frames.

use foldhash::HashMap;
use jitlens_model::{
    Builder, Column, FunctionId, FunctionKind, Note, Profile, Result, Stack, StackId, ThreadId,
    Topic,
};

use super::filter::forget_totals;
use super::selection::Selection;
use crate::stacks::matching::functions_for_flag;

pub(super) fn reshape(mut profile: Profile, selection: &Selection) -> Result<Profile> {
    let hidden = functions_for_flag(&profile, &selection.hide, "--hide")?;
    if !selection.hide.is_empty() {
        let text = format!("frames that match `{}` are hidden", selection.hide.join("` or `"));
        profile.notes.push(Note::new(Topic::Selection, text));
    }
    if selection.thread_frames && profile.threads.is_empty() {
        let text = "`--threads` changes nothing: the input does not record threads";
        profile.notes.push(Note::new(Topic::Selection, text));
    }

    let old_stacks = std::mem::take(&mut profile.stacks);
    let mut tables = std::mem::take(&mut profile.tables);
    let out = Builder::resume(profile);
    let mut mover = Mover { old_stacks, hidden, out, moved: HashMap::default() };
    for table in tables.values_mut() {
        for sample in &mut table.rows {
            let root = match sample.thread {
                Some(thread) if selection.thread_frames => Some(mover.thread_root(thread)),
                _ => None,
            };
            sample.stack = match mover.under(root, sample.stack) {
                Some(stack) => stack,
                None => mover.out.label_stack("[hidden]"),
            };
        }
        forget_totals(table);
    }
    Ok(Profile { tables, ..mover.out.finish()? })
}

struct Mover {
    old_stacks: Column<StackId, Stack>,
    hidden: Column<FunctionId, bool>,
    out: Builder,
    /// The new stack for each root and old stack. It is `None` if all its frames are hidden.
    moved: HashMap<(Option<StackId>, StackId), Option<StackId>>,
}

impl Mover {
    fn thread_root(&mut self, thread: ThreadId) -> StackId {
        let profile = self.out.profile();
        let name = profile.strings[profile.threads[thread].name].to_owned();
        let frame = self.out.named_frame(&name, FunctionKind::Label);
        self.out.stack(None, frame)
    }

    /// Copies the frames of an old stack that are not hidden to below `root`.
    fn under(&mut self, root: Option<StackId>, stack: StackId) -> Option<StackId> {
        // Walk up to the nearest caller that has been moved already, then down again.
        let mut path = Vec::new();
        let mut new = root;
        let mut next = Some(stack);
        while let Some(old) = next {
            if let Some(&known) = self.moved.get(&(root, old)) {
                new = known;
                break;
            }
            path.push(old);
            next = self.old_stacks[old].parent;
        }
        for old in path.into_iter().rev() {
            let frame = self.old_stacks[old].frame;
            if !self.hidden[self.out.profile().frames[frame].function] {
                new = Some(self.out.stack(new, frame));
            }
            self.moved.insert((root, old), new);
        }
        new
    }
}
