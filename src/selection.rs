//! The part of a profile that the questions are about.

/// What [`Profile::select`](crate::Profile::select) keeps. The default is everything.
///
/// Each method does what the flag of its name does. A pattern is a regular expression, and a method
/// that takes one can be called again to add another.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Selection {
    pub(crate) filters: jitlens_analysis::Selection,
    pub(crate) is_after_warmup: bool,
}

impl Selection {
    /// Weighs the stacks by this metric.
    pub fn metric(mut self, name: &str) -> Self {
        self.filters.metric = Some(name.to_owned());
        self
    }

    /// Keeps the process with this id, or those whose title or command matches.
    pub fn process(mut self, pattern: &str) -> Self {
        self.filters.processes.push(pattern.to_owned());
        self
    }

    /// Keeps the thread with this id, or those whose name matches.
    pub fn thread(mut self, pattern: &str) -> Self {
        self.filters.threads.push(pattern.to_owned());
        self
    }

    /// Keeps the stacks that have a matching function.
    pub fn focus(mut self, pattern: &str) -> Self {
        self.filters.focus.push(pattern.to_owned());
        self
    }

    /// Drops the stacks that have a matching function.
    pub fn ignore(mut self, pattern: &str) -> Self {
        self.filters.ignore.push(pattern.to_owned());
        self
    }

    /// Takes matching functions out of the stacks. Their weight goes to their callers.
    pub fn hide(mut self, pattern: &str) -> Self {
        self.filters.hide.push(pattern.to_owned());
        self
    }

    /// Counts as your own code just the functions whose name, file or module matches.
    pub fn own(mut self, pattern: &str) -> Self {
        self.filters.own.push(pattern.to_owned());
        self
    }

    /// Puts each sample's thread at the root of its stack, as `--threads` does.
    pub fn thread_frames(mut self) -> Self {
        self.filters.thread_frames = true;
        self
    }

    /// Starts this many nanoseconds into the recording.
    pub fn since_ns(mut self, time: i64) -> Self {
        self.filters.since = Some(time);
        self
    }

    /// Ends just before this many nanoseconds into the recording.
    pub fn until_ns(mut self, time: i64) -> Self {
        self.filters.until = Some(time);
        self
    }

    /// Starts where the JIT's work has settled, in place of [`since_ns`](Self::since_ns).
    pub fn after_warmup(mut self) -> Self {
        self.is_after_warmup = true;
        self
    }

    /// For the binary, which refuses bad flags before a long run. It is not part of the API.
    #[doc(hidden)]
    pub fn filters(&self) -> &jitlens_analysis::Selection {
        &self.filters
    }
}
