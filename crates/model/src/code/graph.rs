//! Costs by caller and callee, from formats that record no stacks.

use crate::{FunctionId, Renumber, Renumbering};

/// The graph behind a table with one metric. Self costs are exact in the table's rows; inclusive
/// ones only here.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallGraph {
    /// Each function's cost with its callees, never more than the table's total.
    pub totals: Vec<(FunctionId, u64)>,
    pub calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub caller: FunctionId,
    pub callee: FunctionId,
    /// The callee's inclusive cost when called from here.
    pub cost: u64,
}

impl Renumber for CallGraph {
    fn renumber(mut self, ids: &Renumbering) -> Option<Self> {
        for (function, _) in &mut self.totals {
            ids.update(function)?;
        }
        for call in &mut self.calls {
            ids.update(&mut call.caller)?;
            ids.update(&mut call.callee)?;
        }
        Some(self)
    }
}
