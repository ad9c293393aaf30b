//! Moments, and stretches of time.

/// A moment or a duration, in nanoseconds.
pub type Nanos = i64;

/// From the first to the last of some moments, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: Nanos,
    pub end: Nanos,
}

impl Span {
    /// `None` if there are no times.
    pub fn of(times: impl IntoIterator<Item = Nanos>) -> Option<Self> {
        let mut times = times.into_iter();
        let first = times.next()?;
        Some(times.fold(Self { start: first, end: first }, Self::including))
    }

    fn including(self, time: Nanos) -> Self {
        Self { start: self.start.min(time), end: self.end.max(time) }
    }

    pub fn length(self) -> Nanos {
        self.end.saturating_sub(self.start)
    }
}
