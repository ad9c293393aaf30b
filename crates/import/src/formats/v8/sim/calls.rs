//! Rebuilds the call stack from the jumps of a trace.
//!
//! A call pushes an activation. Returns cannot simply pop one, since exceptions, deoptimisation and
//! tail calls all leave code in other ways. So any jump into the middle of other code looks for the
//! activation that it resumes, and pops down to that.

use std::iter::successors;

use jitlens_model::{Basis, Builder, Error, Id, Metric, Result, Sample, StackId, Unit, limits};

use super::code_map::{CodeMap, HOST_CALL, ObjectId, is_listed};
use super::flow::{Exit, Flow};

/// How many frames of one name a search goes through. In deep recursion the nearest is the one that
/// matters.
const NAMESAKES_SEARCHED: usize = 64;

struct Activation {
    object: ObjectId,
    /// Where its last call returns to. An offset, since the code may move meanwhile.
    return_offset: Option<u64>,
    stack: StackId,
    /// The depth of the nearest activation below with the same name.
    namesake: Option<usize>,
}

#[derive(Default)]
pub(super) struct Calls {
    /// Root first.
    activations: Vec<Activation>,
    /// For each name, the depth of its activation nearest the top.
    nearest: Vec<Option<usize>>,
    /// For each stack.
    counts: Vec<u64>,
}

impl Calls {
    #[inline]
    pub(super) fn running(&self) -> Option<ObjectId> {
        self.activations.last().map(|top| top.object)
    }

    /// Of the top three activations. A host call and its stub can stand above the code that is
    /// returned to.
    #[inline]
    pub(super) fn return_offsets(&self) -> impl Iterator<Item = (ObjectId, u64)> {
        let top =
            self.activations.iter().rev().take(3).filter(|activation| is_listed(activation.object));
        top.filter_map(|activation| Some((activation.object, activation.return_offset?)))
    }

    /// The caller of the running code, if `pc` is its return address.
    #[inline]
    pub(super) fn caller_awaiting(&self, pc: u64, code: &CodeMap) -> Option<ObjectId> {
        let caller = self.activations.iter().nth_back(1)?;
        let object = &code.objects[caller.object];
        let awaits = object.holds(pc) && caller.return_offset == Some(pc.wrapping_sub(object.base));
        if awaits { Some(caller.object) } else { None }
    }

    #[inline]
    pub(super) fn count(&mut self, instructions: usize) {
        if let Some(top) = self.activations.last() {
            self.counts[top.stack.index()] += instructions as u64;
        }
    }

    /// Counts one instruction as if `object` had been called for it.
    pub(super) fn count_in_callee(
        &mut self,
        object: ObjectId,
        code: &mut CodeMap,
        out: &mut Builder,
    ) -> Result<()> {
        self.push(object, code, out)?;
        self.count(1);
        self.pop_to(self.activations.len() - 1, code);
        Ok(())
    }

    /// Follows a jump from `exit` to `pc`, which is in `target`.
    pub(super) fn jump(
        &mut self,
        exit: Exit,
        target: ObjectId,
        pc: u64,
        code: &mut CodeMap,
        out: &mut Builder,
    ) -> Result<()> {
        let offset = pc.wrapping_sub(code.objects[target].base);
        let enters_javascript = offset == 0 && code.objects[target].is_entry_stub;
        if enters_javascript || target == HOST_CALL || exit.flow == Flow::Call {
            // An entry stub returns to C++, which is not traced.
            let is_in_entry_stub =
                self.running().is_some_and(|top| code.objects[top].is_entry_stub);
            if is_in_entry_stub && exit.flow != Flow::Call {
                self.pop_to(self.activations.len() - 1, code);
            } else if let Some(top) = self.activations.last_mut() {
                top.return_offset = Some(exit.next.wrapping_sub(code.objects[top.object].base));
            }
            return self.push(target, code, out);
        }
        if self.running() == Some(target) && exit.flow != Flow::Return {
            return Ok(());
        }
        if let Some(depth) = self.resumed_by(target, offset, code) {
            self.pop_to(depth + 1, code);
        }
        // If nothing is resumed, this is a tail call.
        self.replace_running(target, code, out)
    }

    /// The activation that goes on at this place: after a return, a caught exception, or a change
    /// of tier.
    fn resumed_by(&self, target: ObjectId, offset: u64, code: &CodeMap) -> Option<usize> {
        if offset == 0 {
            return None;
        }
        let nearest = (*self.nearest.get(code.objects[target].name)?)?;
        let namesakes = successors(Some(nearest), |&depth| self.activations[depth].namesake);
        let mut nearest_in_target = None;
        for depth in namesakes.take(NAMESAKES_SEARCHED) {
            let activation = &self.activations[depth];
            if activation.object == target {
                if depth + 1 < self.activations.len() && activation.return_offset == Some(offset) {
                    return Some(depth);
                }
                nearest_in_target.get_or_insert(depth);
            }
        }
        // Unlisted code is many functions, so only a return address says which.
        if is_listed(target) { Some(nearest_in_target.unwrap_or(nearest)) } else { None }
    }

    pub(super) fn replace_running(
        &mut self,
        object: ObjectId,
        code: &mut CodeMap,
        out: &mut Builder,
    ) -> Result<()> {
        if self.running() == Some(object) {
            return Ok(());
        }
        self.pop_to(self.activations.len().saturating_sub(1), code);
        self.push(object, code, out)
    }

    fn push(&mut self, object: ObjectId, code: &mut CodeMap, out: &mut Builder) -> Result<()> {
        let (depth, name) = (self.activations.len(), code.objects[object].name);
        if depth == limits::STACK_DEPTH {
            return Err(Error::too_deep().with_help("trace a run that recurses less deeply"));
        }
        let frame = code.frame(object, out);
        let stack = out.stack(self.activations.last().map(|caller| caller.stack), frame);
        self.counts.resize(self.counts.len().max(stack.index() + 1), 0);
        self.nearest.resize(self.nearest.len().max(name + 1), None);
        let namesake = self.nearest[name].replace(depth);
        self.activations.push(Activation { object, return_offset: None, stack, namesake });
        Ok(())
    }

    fn pop_to(&mut self, depth: usize, code: &CodeMap) {
        for activation in self.activations.drain(depth..).rev() {
            self.nearest[code.objects[activation.object].name] = activation.namesake;
        }
    }

    pub(super) fn publish(&self, out: &mut Builder) {
        let table = out.table([Metric::new("instructions", Unit::Count, Basis::Exact)]);
        for (stack, &count) in self.counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
            out.sample(table, Sample::of(StackId::new(stack)), &[count]);
        }
    }
}
