//! Estimates stacks from a call graph.
