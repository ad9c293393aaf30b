//! What is wrong, and what do I do about it? The checks themselves are in `checks/`.

use jitlens_model::{Error, Result, Topic};
use jitlens_vm::troubles;
use serde::Serialize;

use crate::Study;
use crate::checks::{CHECKS, Case, Found, library_call};
pub use crate::checks::{Finding, Site};

/// The troubles that a profile and a JIT's log show.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Doctor {
    /// The costliest come first. A healthy run has none.
    pub findings: Vec<Finding>,
    /// The kinds of trouble that the input cannot show, so that their absence says nothing.
    pub unchecked: Vec<Unchecked>,
    /// The limits of the answer, with remedies.
    pub notes: Vec<String>,
}

/// A check that could not be made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unchecked {
    /// The trouble that would go unseen.
    pub kind: &'static str,
    /// What the input lacks.
    pub reason: String,
}

impl Doctor {
    /// Whether the input could show any kind of trouble at all.
    pub fn could_check_any(&self) -> bool {
        self.unchecked.len() < CHECKS.len()
    }
}

/// Every kind of finding.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    let of_catalogue = troubles::all().map(|trouble| trouble.kind.as_str());
    CHECKS.iter().map(|check| check.id).chain(of_catalogue)
}

/// Whether findings of this kind come from the check that is named in [`Unchecked::kind`].
pub(crate) fn is_found_by(kind: &str, check: &str) -> bool {
    let is_of_catalogue = CHECKS.iter().all(|check| check.id != kind);
    check == if is_of_catalogue { library_call::CHECK.id } else { kind }
}

pub fn doctor(study: &Study) -> Result<Doctor> {
    let inlined = study.with_inlined_frames()?;
    let study = inlined.as_ref().unwrap_or(study);
    let profile = study.profile();
    if !profile.has_stacks() && !profile.has_jit() && profile.runtime.is_empty() {
        let sources = profile.describe_sources();
        return Err(Error::missing(format!("{sources} has no samples and no JIT events"))
            .with_help("`jitlens record -- COMMAND` records both"));
    }
    let case = Case::new(study)?;
    let mut found = Found::default();
    let mut unchecked = Vec::new();
    for check in CHECKS {
        let earlier = found.findings.len();
        if let Err(lack) = check.apply(&case, &mut found) {
            unchecked.push(Unchecked { kind: check.id, reason: lack.0.to_owned() });
        }
        found.findings[earlier..].sort_by_key(|finding| (finding.function.clone(), finding.line));
    }
    let Found { mut findings, mut notes, rests_on_stacks } = found;
    // The sort is stable, so ties stay in the order of the checks, and then of the functions.
    findings.sort_by(|a, b| b.rank().total_cmp(&a.rank()));
    replace_effects(&mut findings);

    if case.time().is_err() && findings.iter().any(|finding| finding.cost.is_none()) {
        let note = "with no samples of time, the cost of each finding is unknown; add a profile of \
                    the same process";
        notes.push(note.to_owned());
    }
    if rests_on_stacks {
        notes.extend(profile.file_notes_on(&[Topic::Stacks]));
    }
    // JFR's gaps are filled by a log that has every compilation.
    let mut logs = profile.sources.iter().filter_map(|source| source.jit);
    let has_whole_log = logs.any(|log| log.every_compilation && log.deopts && log.failures);
    notes.extend(profile.notes_on(if has_whole_log { &[] } else { &[Topic::Jit] }));
    Ok(Doctor { findings, unchecked, notes })
}

/// Makes each finding that is the effect of another a piece of the evidence for that cause.
fn replace_effects(findings: &mut Vec<Finding>) {
    let mut index = 0;
    while index < findings.len() {
        let effect = &findings[index];
        match findings.iter().position(|cause| explains(cause, effect)) {
            Some(cause) => {
                let evidence = format!("the effect: {}", effect.headline);
                findings[cause].saw(evidence);
                findings.remove(index);
            }
            None => index += 1,
        }
    }
}

fn explains(cause: &Finding, effect: &Finding) -> bool {
    let blames_another = effect.function.is_some() && effect.function != cause.function;
    // The collector's time is put down to whoever allocates most, who need not be its cause.
    let is_much_of_it = cause.rank() >= effect.rank() / 3.0;
    cause.leads_to.contains(&effect.kind) && (is_much_of_it || !blames_another)
}
