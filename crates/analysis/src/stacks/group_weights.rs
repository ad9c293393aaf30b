//! The self and total weight of each group of frames.

use super::groups::Groups;
use super::measure::Measure;
use super::walk::Children;

/// Raw weights for each group.
pub struct GroupWeights {
    pub own: Vec<u64>,
    /// A group that recurs counts once a stack.
    pub total: Vec<u64>,
}

impl GroupWeights {
    pub fn new(measure: &Measure, groups: &Groups) -> Self {
        let totals = measure.total_by_stack();
        let children = Children::new(measure.profile(), totals);
        let total = children.once_a_stack(totals, groups.count(), |id| Some(groups.of_stack(id)));
        Self { own: Self::own(measure, groups), total }
    }

    pub(crate) fn own(measure: &Measure, groups: &Groups) -> Vec<u64> {
        let mut own = vec![0; groups.count()];
        for (sample, weight) in measure.samples() {
            own[groups.of_stack(sample.stack)] += weight;
        }
        own
    }

    /// As [`GroupWeights::new`] for functions, but with a call graph's own totals in place of those
    /// of the estimated stacks.
    pub fn of_functions(measure: &Measure, groups: &Groups) -> Self {
        let mut weights = Self::new(measure, groups);
        let Some(graphs) = measure.graphs() else { return weights };
        let group_of = groups.of_functions();
        weights.total.fill(0);
        for &(function, total) in graphs.iter().flat_map(|graph| &graph.totals) {
            if let Some(group) = group_of[function] {
                let sum = &mut weights.total[group as usize];
                *sum = sum.saturating_add(total).min(measure.total);
            }
        }
        for (total, &own) in weights.total.iter_mut().zip(&weights.own) {
            *total = own.max(*total);
        }
        weights
    }
}
