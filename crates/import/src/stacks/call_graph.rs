//! Estimates stacks for formats that record only self costs and the costs of calls.
//!
//! Such a file says what `a` spent in `c`, and what `c` spent in `d`, but not how much of the time
//! in `d` came through `a`. The estimate assumes what gprof does: a function behaves alike whoever
//! calls it. Self costs and the total stay exact; the paths do not.
//!
//! | module | job |
//! | --- | --- |
//! | `costs` | adds up what the importer reads, and works out inclusive costs that agree |
//! | `order` | finds the cycles, and puts callers before callees |
//! | `estimate` | divides each function's costs among the paths that reach it |
//! | `write` | adds the result to the profile |

mod costs;
mod estimate;
mod order;
mod write;

pub(crate) use costs::Costs;
pub(crate) use order::Node;
pub(crate) use write::Functions;
