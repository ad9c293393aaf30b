//! What the inputs together can and cannot say about the JIT.

use jitlens_model::{Error, Nanos, Profile, Result, Signal};

/// A kind of event is known only if every record of a JIT's work would hold it.
pub(crate) struct Coverage {
    pub(crate) failures: bool,
    pub(crate) deopts: bool,
    pub(crate) inlining: bool,
    /// Compilations quicker than this may be missing.
    pub(crate) threshold: Option<Nanos>,
}

impl Coverage {
    /// Fails if no input is a record of a JIT's work.
    pub(crate) fn of(profile: &Profile) -> Result<Self> {
        if !profile.has_jit() {
            return Err(Error::missing(format!(
                "{} has no JIT events",
                profile.describe_sources()
            ))
            .with_help("`jitlens record -- java …` and `jitlens record -- node …` record them"));
        }
        let logs: Vec<_> = profile.sources.iter().filter(|source| source.jit.is_some()).collect();
        let threshold = logs.iter().filter_map(|log| log.jit?.threshold).max();
        Ok(Self {
            failures: logs.iter().all(|log| log.records(Signal::Failures)),
            deopts: logs.iter().all(|log| log.records(Signal::Deopts)),
            inlining: logs.iter().all(|log| log.records(Signal::Inlining)),
            threshold: threshold.filter(|&threshold| threshold > 0),
        })
    }
}
