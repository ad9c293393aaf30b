//! Ways to build stacks that several formats share.

pub(crate) mod call_graph;
pub(crate) mod flame_graph;
pub(crate) mod printed_stack;
pub(crate) mod text_stacks;
