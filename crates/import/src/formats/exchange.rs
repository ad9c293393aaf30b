//! Structured documents in which tools hand whole profiles to a viewer.

pub(crate) mod cprofile;
pub(crate) mod firefox;
pub(crate) mod manifest;
pub(crate) mod octave;
pub(crate) mod pprof;
pub(crate) mod speedscope;
