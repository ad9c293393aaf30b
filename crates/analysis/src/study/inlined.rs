//! Makes frames of the functions that were inlined into sampled machine code, and gives every frame
//! its line.

use jitlens_model::{Builder, Column, Frame, FrameId, Profile, Result, StackId};

pub(super) fn expand(mut profile: Profile) -> Result<Profile> {
    let old_stacks = std::mem::take(&mut profile.stacks);
    let mut tables = std::mem::take(&mut profile.tables);
    let old_frames = profile.frames.clone();
    let mut out = Builder::resume(profile);
    let frames: Column<FrameId, Vec<FrameId>> = old_frames.map(|&it| frames_of(it, &mut out));

    let mut moved = Column::<StackId, StackId>::default();
    for old in old_stacks.values() {
        let mut stack = old.parent.map(|parent| moved[parent]);
        for &frame in &frames[old.frame] {
            stack = Some(out.stack(stack, frame));
        }
        moved.push(stack.expect("a frame stands for at least one"));
    }
    for sample in tables.values_mut().flat_map(|table| &mut table.rows) {
        sample.stack = moved[sample.stack];
    }
    Ok(Profile { tables, ..out.finish()? })
}

/// Outermost first.
fn frames_of(frame: Frame, out: &mut Builder) -> Vec<FrameId> {
    let machine = &out.profile().machine;
    let plain = Frame { address: None, ..frame };
    let Some(position) = frame.address.and_then(|it| machine.addresses[it].position) else {
        return vec![out.frame(plain)];
    };
    let mut frames = Vec::new();
    for position in machine.inlined_stack(position) {
        let inlined = position.caller.is_some();
        frames.push(Frame { function: position.function, line: position.line, inlined, ..plain });
    }
    frames.into_iter().rev().map(|frame| out.frame(frame)).collect()
}
