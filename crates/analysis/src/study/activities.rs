//! A metric's weight by activity, and which activities the input can show at all.

use jitlens_model::Activity;

use crate::stacks::classifier::Classifier;
use crate::stacks::measure::Measure;

pub(crate) struct ActivityWeights {
    /// For each of the classifier's claims.
    pub(crate) by_claim: Vec<u64>,
    /// For each of the classifier's activities.
    pub(crate) by_activity: Vec<u64>,
    /// False for an activity that the input cannot show, so that its weight says nothing.
    pub(crate) is_measured: Vec<bool>,
}

impl ActivityWeights {
    pub(crate) fn of(measure: &Measure, classifier: &Classifier) -> Self {
        let mut by_claim = vec![0; classifier.claims.len()];
        for (sample, weight) in measure.samples() {
            by_claim[classifier.claim_of(sample)] += weight;
        }
        let mut by_activity = vec![0; classifier.activities().len()];
        for (claim, weight) in classifier.claims.iter().zip(&by_claim) {
            by_activity[claim.activity] += weight;
        }

        // Without a VM's rules, finding none of an activity means nothing.
        let has_vm = !classifier.vms.is_empty();
        let mut is_measured: Vec<_> = by_activity.iter().map(|&sum| has_vm || sum > 0).collect();
        is_measured[Activity::Application as usize] = true;
        for source in &measure.profile().sources {
            for &activity in &source.unseen {
                is_measured[activity as usize] = false;
            }
        }
        for claim in classifier.claims.iter().filter(|claim| claim.is_users()) {
            is_measured[claim.activity] = true;
        }
        Self { by_claim, by_activity, is_measured }
    }

    pub(crate) fn get(&self, activity: Activity) -> u64 {
        self.by_activity[activity as usize]
    }
}
