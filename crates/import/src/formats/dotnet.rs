//! Traces of .NET.

pub(crate) mod nettrace;
