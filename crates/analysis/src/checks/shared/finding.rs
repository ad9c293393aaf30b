//! One trouble, as `doctor` reports it.

use jitlens_model::{FunctionId, Profile};
use serde::Serialize;

/// One trouble.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The id of the check that found it, such as `deopt-loop`.
    pub kind: &'static str,
    /// The guilty function, where there is one.
    pub function: Option<String>,
    /// That function's source file, if the input gives it.
    pub file: Option<String>,
    /// The line on which that function starts, if the input gives it.
    pub line: Option<u32>,
    /// The share of the run that it touches, from 0 to 1, if that is known. It is not what a fix
    /// would save.
    pub share: Option<f64>,
    /// The trouble, in one sentence.
    pub headline: String,
    /// What the input shows.
    pub evidence: Vec<String>,
    /// What to do.
    pub remedy: String,
    /// The guilty function in the profile that was examined.
    #[doc(hidden)]
    #[serde(skip)]
    pub function_id: Option<FunctionId>,
}

impl Finding {
    pub(crate) fn new(kind: &'static str, headline: impl Into<String>, remedy: &str) -> Self {
        Self {
            kind,
            function: None,
            file: None,
            line: None,
            share: None,
            headline: headline.into(),
            evidence: Vec::new(),
            remedy: remedy.to_owned(),
            function_id: None,
        }
    }

    pub(crate) fn blame(&mut self, profile: &Profile, id: FunctionId) {
        let function = &profile.functions[id];
        self.function = Some(profile.name(id).to_owned());
        self.file = profile.text(function.file).map(str::to_owned);
        self.line = function.line;
        self.function_id = Some(id);
    }

    /// Adds a piece of evidence.
    pub(crate) fn saw(&mut self, evidence: impl Into<String>) {
        self.evidence.push(evidence.into());
    }
}
