//! What the user asks about. It applies before every question, so filters work alike in all.

use jitlens_model::{Error, Nanos, Profile, Result};
use jitlens_vm::user_regex;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub metric: Option<String>,
    /// Keep only these processes: by id, or by a pattern for the title or the command.
    pub processes: Vec<String>,
    /// Keep only stacks with a frame that matches one of these.
    pub focus: Vec<String>,
    /// Drop stacks with a frame that matches one of these.
    pub ignore: Vec<String>,
    /// Remove matching frames. Their weight goes to their callers.
    pub hide: Vec<String>,
    /// Keep only threads whose name matches one of these, or whose id is one of them.
    pub threads: Vec<String>,
    /// Put each sample's thread at the root of its stack.
    pub thread_frames: bool,
    pub since: Option<Nanos>,
    /// The first moment that is left out.
    pub until: Option<Nanos>,
    /// The user's own code is what matches one of these, in its name, file or module.
    pub own: Vec<String>,
}

impl Selection {
    /// Refuses what would be wrong for any profile, so that it can be done before a long run.
    pub fn check(&self) -> Result<()> {
        let patterns = [
            ("--focus", &self.focus),
            ("--ignore", &self.ignore),
            ("--hide", &self.hide),
            ("--thread", &self.threads),
            ("--own", &self.own),
            ("--process", &self.processes),
        ];
        for (flag, texts) in patterns {
            for text in texts {
                user_regex(text, flag)?;
            }
        }
        match (self.since, self.until) {
            (Some(since), Some(until)) if since >= until => {
                Err(Error::usage("the time range is empty")
                    .with_help("`--since` must be earlier than `--until`"))
            }
            _ => Ok(()),
        }
    }

    /// Whether it picks by the names of functions.
    pub fn has_patterns(&self) -> bool {
        !self.focus.is_empty() || !self.ignore.is_empty()
    }

    pub(crate) fn has_time_range(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    /// Whether it leaves out samples or events.
    pub(super) fn has_filters(&self) -> bool {
        self.has_patterns() || self.has_time_range() || !self.threads.is_empty()
    }

    pub(super) fn changes_stacks(&self) -> bool {
        !self.hide.is_empty() || self.thread_frames
    }

    pub(super) fn metric_for<'a>(&'a self, profile: &'a Profile) -> Option<&'a str> {
        self.metric.as_deref().or(profile.saved_metric.as_deref())
    }
}
