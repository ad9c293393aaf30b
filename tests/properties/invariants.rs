//! What holds for any profile, tried on every fixture and on seeded random stacks.

use crate::support::samples::{assert_for_all, read};
use jitlens_analysis::Study;
use jitlens_analysis::groups::By;
use jitlens_analysis::measure::Measure;
use jitlens_analysis::{diff, split, top, tree};
use jitlens_model::{Amount, Builder, Profile, saved};
use jitlens_render::export;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn folded(profile: &Profile) -> String {
    let mut text = Vec::new();
    export::folded::write(Study::of(profile.clone()).measure().unwrap(), &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn is_sum(parts: impl Iterator<Item = Amount>, total: Amount) -> bool {
    (parts.map(Amount::as_f64).sum::<f64>() - total.as_f64()).abs() <= total.as_f64() * 1e-12
}

/// The names of the invariants that do not hold.
fn broken(profile: &Profile) -> Vec<String> {
    let saved_whole =
        saved::decode(saved::encode(profile, profile.saved_metric.as_deref()).as_bytes())
            .is_ok_and(|again| jitlens_link::link_one(again) == *profile);
    let mut checks = vec![("a saved profile reads back whole", saved_whole)];
    if profile.has_stacks() {
        let study = &Study::of(profile.clone());
        let top = top::top(study, By::Function, None).unwrap();
        let split = split::split(study).unwrap();
        let roots = |bottom_up| {
            let mut options = tree::Options::default();
            options.bottom_up = bottom_up;
            let nodes = tree::tree(study, options).unwrap().nodes;
            nodes.into_iter().filter(|node| node.depth == 0).map(|node| node.total)
        };
        let mut twice = Builder::default();
        (0..2).for_each(|_| twice.absorb(profile.clone(), 0).unwrap());
        let doubled =
            top::top(&Study::of(twice.finish().unwrap()), By::Function, None).unwrap().functions;
        let is_doubled = |(one, two): (&top::TopRow, &top::TopRow)| {
            one.name == two.name
                && is_sum([one.own; 2].into_iter(), two.own)
                && is_sum([one.total; 2].into_iter(), two.total)
        };
        let unchanged = diff::diff(&[study], &[study], &diff::Options::default()).unwrap();
        let reads_back =
            |write: fn(&Measure, &mut dyn std::io::Write) -> jitlens_model::Result<()>| {
                let mut bytes = Vec::new();
                write(study.measure().unwrap(), &mut bytes).unwrap();
                read(&bytes)
                    .is_ok_and(|again| again.losses.is_empty() && folded(&again) == folded(profile))
            };
        checks.extend([
            (
                "self values sum to the total",
                is_sum(top.functions.iter().map(|row| row.own), top.total),
            ),
            (
                "self ≤ total ≤ all",
                top.functions
                    .iter()
                    .all(|row| [row.own, row.total, top.total].map(Amount::as_f64).is_sorted()),
            ),
            (
                "activities sum to the total",
                is_sum(split.activities.iter().map(|row| row.value), top.total),
            ),
            (
                "a tree's roots sum to the total",
                is_sum(roots(false), top.total) && is_sum(roots(true), top.total),
            ),
            (
                "merging with itself doubles",
                doubled.len() == top.functions.len()
                    && top.functions.iter().zip(&doubled).all(is_doubled),
            ),
            (
                "no change from itself",
                unchanged
                    .functions
                    .iter()
                    .all(|row| !row.change.significant && row.change.effect == 0.0),
            ),
            ("folded reads back", reads_back(export::folded::write)),
            ("pprof reads back", reads_back(export::pprof::write)),
            ("speedscope reads back", reads_back(export::speedscope::write)),
        ]);
    }
    checks
        .into_iter()
        .filter(|(_, holds)| !holds)
        .map(|(name, _)| format!("not so: {name}"))
        .collect()
}

#[test]
fn they_hold_for_every_fixture() {
    assert_for_all(|file| broken(&read(&file.bytes).unwrap()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn they_hold_for_random_stacks(
        stacks in prop::collection::vec((prop::collection::vec("[a-d]|llvm::x|G1Task::y|é <b>", 1..9), 1..1000u32), 1..40),
    ) {
        let text: String = stacks.iter().map(|(frames, weight)| format!("main;{} {weight}\n", frames.join(";"))).collect();
        let profile = read(text.as_bytes()).unwrap();
        prop_assert_eq!(broken(&profile), [""; 0]);

        let with_a = stacks.iter().filter(|(frames, _)| frames.iter().any(|frame| frame == "a"));
        let rows = top::top(&Study::of(profile.clone()), By::Function, None).unwrap().functions;
        let total = rows.iter().find(|row| row.name.name == "a").and_then(|row| row.total.as_u64());
        prop_assert_eq!(total.unwrap_or(0), with_a.map(|&(_, weight)| u64::from(weight)).sum::<u64>());
    }
}
