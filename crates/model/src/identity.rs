//! Matches a function across files that spell it differently.
