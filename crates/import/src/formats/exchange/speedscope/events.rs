//! Makes stacks of an evented profile, in which frames open and close.

use foldhash::HashMap;
use jitlens_model::{Builder, Error, LossKind, Result, StackId, limits};

use super::document::{Document, Profile};
use crate::scan::weights::Fixed;

/// Closing a frame that is not on top builds the stack above it anew. This bounds that work for a
/// whole file.
const MOST_REBUILT: usize = 10_000_000;

/// The time between two events, and the stack that was open in it.
pub(super) struct Stretch {
    pub(super) stack: StackId,
    pub(super) from: Fixed,
    pub(super) to: Fixed,
}

struct Open {
    /// An index into the document's frames.
    frame: u32,
    stack: StackId,
}

pub(super) struct Replay<'a> {
    document: &'a Document,
    /// Root first.
    open: Vec<Open>,
    /// Frames that were opened again, since one under them was closed.
    rebuilt: usize,
}

impl<'a> Replay<'a> {
    pub(super) fn new(document: &'a Document) -> Self {
        Self { document, open: Vec::new(), rebuilt: 0 }
    }

    /// Calls `add` with each stretch of the profile.
    pub(super) fn run(
        &mut self,
        profile: &Profile,
        out: &mut Builder,
        add: impl Fn(Stretch, &mut Builder) -> Result<()>,
    ) -> Result<()> {
        self.open.clear();
        let mut times_open = HashMap::<u32, usize>::default();
        let mut now = profile.events.first().map(|event| event.at).unwrap_or_default();
        for event in &profile.events {
            if event.at < now {
                let message =
                    "an event is earlier than the one before it, and was moved to that one's time";
                out.lose_many(LossKind::Malformed, message, 1);
            } else if event.at > now {
                if let Some(top) = self.open.last() {
                    add(Stretch { stack: top.stack, from: now, to: event.at }, out)?;
                }
                now = event.at;
            }
            let times = times_open.entry(event.frame).or_default();
            if event.opens {
                *times += 1;
                self.open(event.frame, out)?;
            } else if *times == 0 {
                let message = "skipped the closing of a frame that is not open";
                out.lose_many(LossKind::Malformed, message, 1);
            } else {
                *times -= 1;
                self.close(event.frame, out)?;
            }
        }
        if let Some(top) = self.open.last() {
            let message = "a frame is never closed, and was closed at the end";
            out.lose_many(LossKind::Cut, message, self.open.len() as u64);
            add(Stretch { stack: top.stack, from: now, to: profile.last_time() }, out)?;
        }
        out.check()
    }

    fn open(&mut self, frame: u32, out: &mut Builder) -> Result<()> {
        if self.open.len() == limits::STACK_DEPTH {
            return Err(Error::too_deep());
        }
        let stack = self.document.stack(self.open.last().map(|top| top.stack), frame, out);
        self.open.push(Open { frame, stack });
        Ok(())
    }

    /// Closes that frame alone: any above it stay open.
    fn close(&mut self, frame: u32, out: &mut Builder) -> Result<()> {
        let position = self.open.iter().rposition(|open| open.frame == frame);
        let above = self.open.split_off(position.expect("the frame was counted as open") + 1);
        self.open.pop();
        if !above.is_empty() {
            out.lose_many(LossKind::Malformed, "a frame is closed before those that it called", 1);
        }
        self.rebuilt += above.len();
        if self.rebuilt > MOST_REBUILT {
            let message = "too many frames are closed out of order to make stacks of them";
            return Err(Error::limit(message).with_help("export the recording as sampled stacks"));
        }
        above.into_iter().try_for_each(|open| self.open(open.frame, out))
    }
}
