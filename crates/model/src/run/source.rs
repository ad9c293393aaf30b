//! What is known about an input file, beside its data.

use crate::caches::CacheSite;
use crate::jit::JitCoverage;
use crate::runtime::Setup;
use crate::{Activity, Metric, Nanos, Note, Signal, VmId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    pub path: String,
    /// The importer's name. It is for people, and for the link stage; no answer depends on it.
    pub format: String,
    /// The format in words.
    pub title: String,
    /// The VM, where the format implies one.
    pub vm: Option<VmId>,
    pub pid: Option<u64>,
    /// How long the VM had been running at this source's time 0.
    pub uptime_at_zero: Option<Nanos>,
    /// This source's time 0, since 1970.
    pub epoch_at_zero: Option<Nanos>,
    /// The metrics that the file holds, its default first. The builder fills it.
    pub metrics: Vec<Metric>,
    /// Labelled facts for the summary, such as the VM's version. Never secrets or source text.
    pub facts: Vec<(String, String)>,
    pub notes: Vec<Note>,
    /// Present when the file is a record of a JIT's work, even if nothing was compiled.
    pub jit: Option<JitCoverage>,
    /// What else the file would hold if it had happened. Ask [`Source::records`].
    pub signals: Vec<Signal>,
    /// Activities that this format's samples never show, so that a share of 0 means unknown.
    pub unseen: Vec<Activity>,
    pub unsampled: Vec<Unsampled>,
    pub setup: Setup,
    /// Only those that are megamorphic, or have met a dictionary or an invalid index.
    pub caches: Vec<CacheSite>,
    /// Importers leave it as it is.
    pub link: Link,
}

impl Source {
    pub fn has_stacks(&self) -> bool {
        !self.metrics.is_empty()
    }

    /// Whether the file is known to record this kind of evidence.
    pub fn records(&self, signal: Signal) -> bool {
        let jit = self.jit.unwrap_or_default();
        match signal {
            Signal::JitLog => self.jit.is_some(),
            Signal::Failures => jit.failures,
            Signal::Deopts => jit.deopts,
            Signal::Inlining => jit.inlining,
            _ => self.signals.contains(&signal),
        }
    }
}

/// What a source has in common with others, as the link stage decided it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// Its index in [`Profile::processes`](crate::Profile::processes).
    pub process: usize,
    /// Sources with the same number record one JIT: a JVM's, or that of one of a Node's workers.
    /// The number is the index of one of those sources.
    pub isolate: usize,
    /// The times of sources with the same number can be compared.
    pub clock: usize,
    /// Whether a manifest lists the file, and so tells what its process used.
    pub is_in_manifest: bool,
}

/// The cost of VM work that the file's samples never include, taken from its other records.
#[derive(Clone, Debug, PartialEq)]
pub struct Unsampled {
    pub activity: Activity,
    pub time: Nanos,
    /// What `time` is a part of, if the file tells: the process's CPU time, or the run's length for
    /// pauses.
    pub out_of: Option<Nanos>,
    /// Which records gave these figures, and what they measure.
    pub origin: String,
}
