//! The words for what a JIT does.

use jitlens_analysis::compiles::JitFunction;
use jitlens_analysis::history::StepKind;
use jitlens_vm::labels::base_name;

use super::term::Term;
use crate::page::Tone;

/// A deoptimisation that gave the code up, because a guess in it was wrong.
pub(crate) const THROWN_AWAY: Term = Term::new("thrown away", Tone::Bad);
/// The same compilation would fail again.
pub(crate) const PERMANENT: Term = Term::new("permanent", Tone::Warning);
/// The cause of the failure lay outside the function.
pub(crate) const TRANSIENT: Term = Term::new("transient", Tone::Faint);
pub(crate) const INLINED: Term = Term::new("inlined", Tone::Good);
pub(crate) const REFUSED: Term = Term::new("refused", Tone::Warning);

/// Follows the level of a compilation that a running loop moved to.
pub(crate) const OSR: &str = "OSR";
/// Goes before a count of events that the input would not all record.
pub(crate) const AT_LEAST: &str = "at least";
/// Stands for such a count where it is 0.
pub(crate) const UNKNOWN: &str = "unknown";
pub(crate) const CODE_CACHE_WAS_FULL: &str = "The code cache was full, which stops the compilers.";

/// A step in a function's life. A deoptimisation may be [`THROWN_AWAY`] instead.
pub(crate) fn step(kind: StepKind) -> Term {
    match kind {
        StepKind::Queued => Term::new("queued", Tone::Faint),
        StepKind::Compiled => Term::new("compiled", Tone::Good),
        StepKind::Failed => Term::new("failed", Tone::Bad),
        StepKind::Deopt => Term::new("deoptimised", Tone::Warning),
        StepKind::Discarded => Term::new("retired", Tone::Faint),
        _ => Term::new(kind.name(), Tone::Warning),
    }
}

pub(crate) fn level_with_osr(level: &str, is_osr: bool) -> String {
    if is_osr { format!("{level} {OSR}") } else { level.to_owned() }
}

/// The name, with what tells a JavaScript function from its namesakes.
pub(crate) fn label(function: &JitFunction) -> String {
    match distinction(function) {
        Some(distinction) => format!("{} {distinction}", function.name),
        None => function.name.clone(),
    }
}

/// A number such as `#2`, or a place. A JVM descriptor is too long for a table.
pub(crate) fn distinction(function: &JitFunction) -> Option<String> {
    if let Some(number) = &function.signature
        && number.starts_with('#')
    {
        return Some(number.clone());
    }
    Some(format!("{}:{}", base_name(function.file.as_ref()?), function.line?))
}
