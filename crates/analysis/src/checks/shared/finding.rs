//! One trouble, as `doctor` reports it.

use jitlens_model::{Activity, FunctionId, Profile};
use serde::Serialize;

use super::blame::Culprit;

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
    /// The line to change, if the input gives it.
    pub site: Option<Site>,
    /// The share of the run's time that the trouble costs, from 0 to 1, if that is known. A fix
    /// saves at most about this much.
    pub cost: Option<f64>,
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
    /// The kinds of finding that are effects of this one, and that it replaces.
    #[serde(skip)]
    pub(crate) leads_to: Vec<&'static str>,
    /// Set if the trouble is only that this activity has a large share.
    #[serde(skip)]
    pub(crate) heavy: Option<Activity>,
}

/// A line of the user's source.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Site {
    /// The source file, if it is known. A JVM's recording names only classes.
    pub file: Option<String>,
    /// From 1.
    pub line: u32,
    /// The text of the line. Only a caller that has the file at hand can fill it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Finding {
    pub(crate) fn new(kind: &'static str, headline: impl Into<String>, remedy: &str) -> Self {
        Self {
            kind,
            function: None,
            file: None,
            line: None,
            share: None,
            site: None,
            cost: None,
            headline: headline.into(),
            evidence: Vec::new(),
            remedy: remedy.to_owned(),
            function_id: None,
            leads_to: Vec::new(),
            heavy: None,
        }
    }

    pub(crate) fn blame(&mut self, profile: &Profile, id: FunctionId) {
        let function = &profile.functions[id];
        self.function = Some(profile.name(id).to_owned());
        self.file = profile.text(function.file).map(str::to_owned);
        self.line = function.line;
        self.function_id = Some(id);
    }

    /// Blames a function, and the line in it that is to change.
    pub(crate) fn blame_line(&mut self, profile: &Profile, id: FunctionId, line: Option<u32>) {
        self.blame(profile, id);
        self.site = line.map(|line| Site { file: self.file.clone(), line, source: None });
    }

    /// A finding whose headline is a culprit's name and then `predicate`.
    pub(crate) fn at(
        profile: &Profile,
        culprit: Culprit,
        kind: &'static str,
        predicate: &str,
        remedy: &str,
    ) -> Self {
        let headline = format!("{} {predicate}", profile.name(culprit.function));
        let mut finding = Self::new(kind, headline, remedy);
        finding.blame_line(profile, culprit.function, culprit.line);
        finding
    }

    /// For a trouble whose whole share is a loss.
    pub(crate) fn costs(&mut self, share: f64) {
        (self.share, self.cost) = (Some(share), Some(share));
    }

    /// What findings are ranked by.
    pub(crate) fn rank(&self) -> f64 {
        self.cost.or(self.share).unwrap_or(0.0)
    }

    /// Adds a piece of evidence.
    pub(crate) fn saw(&mut self, evidence: impl Into<String>) {
        self.evidence.push(evidence.into());
    }
}
