//! The same class is generated or loaded over and over. Loading many different classes once is
//! start-up, and no trouble.

use std::collections::BTreeMap;

use jitlens_model::runtime::metrics;
use jitlens_model::{FunctionId, FunctionKind, Sample, Signal};

use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use crate::words::count;

pub(super) const CHECK: Check =
    Check { id: "class-churn", needs: &[Signal::ClassDefinitions], run };

const REMEDY: &str = "Make the class and its class loader once, and reuse them.";
const LEAST_DEFINITIONS: u64 = 500;
/// The least CPU time that making, defining and linking a class takes.
const CLASS_NANOS: f64 = 200_000.0;
const LEAST_SHARE: f64 = 0.05;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let mut by_class = BTreeMap::<FunctionId, Vec<(&Sample, u64)>>::new();
    for (sample, weight) in case.rows(metrics::CLASS_DEFINITIONS) {
        let class = case.profile.leaf(sample.stack).function;
        if case.profile.functions[class].kind == FunctionKind::Label {
            by_class.entry(class).or_default().push((sample, weight));
        }
    }
    let mut blamed = Vec::new();
    for (class, rows) in by_class {
        for culprit in case.culprits(rows.into_iter()) {
            if culprit.weight >= LEAST_DEFINITIONS
                && !blamed.contains(&culprit.function)
                && let Some(cost) = case.share_of_cpu(culprit.weight as f64 * CLASS_NANOS)
                && cost >= LEAST_SHARE
            {
                let (class, times) = (case.profile.name(class), count(culprit.weight));
                let predicate = format!("defines a class like {class} {times} times");
                let remedy = case.remedy(CHECK.id, REMEDY);
                let mut finding = Finding::at(case.profile, culprit, CHECK.id, &predicate, remedy);
                finding.costs(cost);
                finding.leads_to = vec!["compile-heavy", "long-compile-queue"];
                finding.saw("the cost is an estimate, at 200 µs of CPU time for each class");
                found.findings.push(finding);
                blamed.push(culprit.function);
            }
        }
    }
    Ok(())
}
