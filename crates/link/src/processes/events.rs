//! Keeps track of a profile's JIT events while the repeated ones are found.

use jitlens_model::Profile;

/// Events are known by their index in [`Profile::jit`], so none is removed before the end.
pub(super) struct Events {
    /// The indices of each source's events.
    pub(super) of_source: Vec<Vec<usize>>,
    pub(super) is_dropped: Vec<bool>,
}

impl Events {
    pub(super) fn of(profile: &Profile) -> Self {
        let mut of_source = vec![Vec::new(); profile.sources.len()];
        for (index, event) in profile.jit.iter().enumerate() {
            of_source[event.source as usize].push(index);
        }
        Self { of_source, is_dropped: vec![false; profile.jit.len()] }
    }

    pub(super) fn remove_dropped(self, profile: &mut Profile) {
        let mut is_dropped = self.is_dropped.into_iter();
        profile.jit.retain(|_| is_dropped.next() == Some(false));
    }
}
