//! A limit as the user writes it: `gc=20%`, `total:^parse=5%`, `deopts=10`.

use std::str::FromStr;

use jitlens_model::{Error, Result};
use jitlens_vm::user_regex;
use regex::Regex;

use crate::questions::doctor;

#[derive(Clone, Debug)]
pub struct Limit {
    /// What stands before the `=`.
    pub(super) name: String,
    pub(super) subject: Subject,
    /// A fraction or a count.
    pub(super) max: f64,
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Activity(String),
    /// The samples in which a matching function is running.
    Own(Regex),
    /// The samples in which one is on the stack.
    Total(Regex),
    Deopts,
    Failures,
    /// Of one kind, or of any.
    Findings(Option<&'static str>),
    Regressions,
    /// Of the total, against the baseline.
    Growth,
}

impl Subject {
    pub(super) fn is_share(&self) -> bool {
        matches!(self, Self::Activity(_) | Self::Own(_) | Self::Total(_) | Self::Growth)
    }
}

impl Limit {
    /// Whether it is about the comparison with a baseline alone.
    pub fn is_on_change(&self) -> bool {
        matches!(self.subject, Subject::Regressions | Subject::Growth)
    }

    pub(super) fn no_regression() -> Self {
        Self { name: "regressions".to_owned(), subject: Subject::Regressions, max: 0.0 }
    }
}

impl FromStr for Limit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, value) = text.rsplit_once('=').ok_or_else(|| wrong(text, "has no `=`"))?;
        let (name, value) = (name.trim(), value.trim());
        let subject = subject(name)?;
        let max = if subject.is_share() {
            share(value, &subject)
                .ok_or_else(|| wrong(text, "needs a share from 0% to 100%, with the sign"))?
        } else {
            value.parse::<u32>().map_err(|_| wrong(text, "needs a whole number"))?.into()
        };
        Ok(Self { name: name.to_owned(), subject, max })
    }
}

fn subject(name: &str) -> Result<Subject> {
    let (word, function) = match name.split_once(':') {
        Some((word, function)) => (word, Some(function)),
        None => (name, None),
    };
    Ok(match (word.to_lowercase().as_str(), function) {
        ("self", Some(function)) => Subject::Own(user_regex(function, "--max")?),
        ("total", Some(function)) => Subject::Total(user_regex(function, "--max")?),
        ("deopts", None) => Subject::Deopts,
        ("failed" | "failures", None) => Subject::Failures,
        ("findings", None) => Subject::Findings(None),
        ("regressions", None) => Subject::Regressions,
        ("growth", None) => Subject::Growth,
        (word, _) => match doctor::kinds().find(|&kind| kind == word) {
            Some(kind) => Subject::Findings(Some(kind)),
            None => Subject::Activity(name.to_owned()),
        },
    })
}

/// Without the sign, 0.2 could be a fifth or a fifth of a percent.
fn share(text: &str, subject: &Subject) -> Option<f64> {
    let percent: f64 = text.strip_suffix('%')?.trim().parse().ok()?;
    let is_possible = match subject {
        Subject::Growth => percent.is_finite(),
        _ => (0.0..=100.0).contains(&percent),
    };
    is_possible.then_some(percent / 100.0)
}

fn wrong(text: &str, why: &str) -> Error {
    Error::usage(format!("`--max {text}` {why}")).with_help(
        "write a limit such as gc=20%, self:REGEX=5%, total:REGEX=30%, deopts=10, failed=0, \
         findings=0 or growth=10%",
    )
}
