//! What the inputs together can and cannot say about the JIT.

use jitlens_model::{Error, Nanos, Profile, Result, Topic};

use crate::words;

pub(crate) struct Coverage {
    pub(crate) failures: bool,
    pub(crate) deopts: bool,
    pub(crate) inlining: bool,
    pub(crate) threshold: Option<Nanos>,
    pub(crate) notes: Vec<String>,
}

impl Coverage {
    /// A kind of event is known only if every record of a JIT's work would hold it.
    pub(crate) fn of(profile: &Profile) -> Result<Self> {
        if !profile.has_jit() {
            return Err(Error::missing(format!(
                "{} has no JIT events",
                profile.describe_sources()
            ))
            .with_help("`jitlens record -- java …` and `jitlens record -- node …` record them"));
        }
        let all = || profile.sources.iter().filter_map(|source| source.jit);
        let threshold = all()
            .filter_map(|coverage| coverage.threshold)
            .max()
            .filter(|&threshold| threshold > 0);
        let mut notes = profile.notes_on(&[Topic::Jit]);
        if let Some(threshold) =
            threshold.filter(|_| !notes.iter().any(|note| note.contains("threshold")))
        {
            let text = format!(
                "compilations quicker than the threshold of {} are not recorded",
                words::duration(threshold)
            );
            notes.push(format!("{text}; JFR's `jdk.Compilation#threshold=0ms` records all"));
        }
        Ok(Self {
            failures: all().all(|coverage| coverage.failures),
            deopts: all().all(|coverage| coverage.deopts),
            inlining: all().all(|coverage| coverage.inlining),
            threshold,
            notes,
        })
    }
}

/// The flags that record how long each compilation took.
pub(crate) fn how_to_time(profile: &Profile) -> &'static str {
    match vm(profile) {
        Some("OpenJ9") => "`-Xjit:verbose={compilePerformance}` records them",
        Some("V8") => "`node --trace-opt` records them",
        _ => "`-XX:+UnlockDiagnosticVMOptions -XX:+LogCompilation` records them, as the VM exits",
    }
}

pub(crate) fn vm(profile: &Profile) -> Option<&str> {
    profile
        .sources
        .iter()
        .filter(|source| source.jit.is_some())
        .find_map(|source| source.vm.as_ref().map(jitlens_model::VmId::as_str))
}
