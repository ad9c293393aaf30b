//! Walks the tree of stacks from the roots, without recursion.

use std::iter::successors;
use std::ops::AddAssign;

use jitlens_model::{Column, Profile, StackId};

/// From the weight that ends at each stack to the weight at or under it.
pub(crate) fn with_callees<T: AddAssign + Copy>(
    profile: &Profile,
    mut weights: Column<StackId, T>,
) -> Column<StackId, T> {
    for (id, stack) in profile.stacks.iter().rev() {
        if let Some(parent) = stack.parent {
            let weight = weights[id];
            weights[parent] += weight;
        }
    }
    weights
}

/// The callees of each stack, leaving out those with no weight.
pub(crate) struct Children<'a> {
    profile: &'a Profile,
    first_root: Option<StackId>,
    first_child: Column<StackId, Option<StackId>>,
    next_sibling: Column<StackId, Option<StackId>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Visit {
    Enter(StackId),
    Leave(StackId),
}

impl<'a> Children<'a> {
    pub(crate) fn new(profile: &'a Profile, totals: &Column<StackId, u64>) -> Self {
        let none = profile.stacks.map(|_| None);
        let mut children =
            Self { profile, first_root: None, first_child: none.clone(), next_sibling: none };
        for (id, stack) in profile.stacks.iter().rev().filter(|&(id, _)| totals[id] > 0) {
            let first = stack
                .parent
                .map_or(&mut children.first_root, |parent| &mut children.first_child[parent]);
            children.next_sibling[id] = first.replace(id);
        }
        children
    }

    /// The roots, for `None`.
    pub(crate) fn of(&self, parent: Option<StackId>) -> impl Iterator<Item = StackId> {
        successors(parent.map_or(self.first_root, |parent| self.first_child[parent]), |&id| {
            self.next_sibling[id]
        })
    }

    pub(crate) fn depth_first(&self) -> impl Iterator<Item = Visit> {
        successors(self.first_root.map(Visit::Enter), |&visit| match visit {
            Visit::Enter(id) => Some(self.first_child[id].map_or(Visit::Leave(id), Visit::Enter)),
            Visit::Leave(id) => self.next_sibling[id]
                .map(Visit::Enter)
                .or_else(|| self.profile.stacks[id].parent.map(Visit::Leave)),
        })
    }

    /// For each of `keys` keys, the weight of the samples whose stack has it, counted once however
    /// often it recurs.
    pub(crate) fn once_a_stack(
        &self,
        totals: &Column<StackId, u64>,
        keys: usize,
        key_of: impl Fn(StackId) -> Option<usize>,
    ) -> Vec<u64> {
        let mut sums = vec![0_u64; keys];
        let mut outermost = vec![None; keys];
        for visit in self.depth_first() {
            let (Visit::Enter(id) | Visit::Leave(id)) = visit;
            let Some(key) = key_of(id) else { continue };
            match visit {
                Visit::Enter(_) if outermost[key].is_none() => {
                    outermost[key] = Some(id);
                    // Totals that were rounded can add up to more than their metric did.
                    sums[key] = sums[key].saturating_add(totals[id]);
                }
                Visit::Leave(_) if outermost[key] == Some(id) => outermost[key] = None,
                _ => {}
            }
        }
        sums
    }
}
