//! A hot read of a property meets objects of so many shapes that it is looked up each time.

use jitlens_model::Signal;
use jitlens_model::caches::CacheSite;
use jitlens_vm::labels::base_name;
use jitlens_vm::v8::Work;

use super::cache_sites::{self, Sites};
use super::shared::blame::Culprit;
use super::shared::case::{Case, Lack};
use super::shared::check::{Check, Found};
use super::shared::finding::Finding;
use super::slow_paths::{COSTLY_TIME, SlowPaths, finding};
use crate::words::{percent, plural};

pub(super) const CHECK: Check = Check { id: "many-shapes", needs: &[Signal::Samples], run };

/// What is spread over many functions gets a note from the first share on, and is a finding from
/// the second.
const NOTED_SHARE: f64 = 0.03;
const SPREAD_SHARE: f64 = 0.08;
const LEAST_SAMPLES: f64 = 50.0;
const FUNCTIONS_SHOWN: usize = 5;

fn run(case: &Case<'_>, found: &mut Found) -> Result<(), Lack> {
    let paths = SlowPaths::with_true_callers(case)?;
    let costly = paths.costly(|stack| stack.is_in(Work::MegamorphicRead));
    for &culprit in &costly {
        let predicate = "reads properties from objects of many shapes, so each read is a lookup";
        let mut finding = finding_at_site(case, culprit, predicate);
        let share = percent(finding.rank());
        finding.saw(format!("{share} of the samples are in its megamorphic reads"));
        let sites = Sites::of(case, culprit.function, is_megamorphic_read);
        finding.evidence.extend(sites.list().map(|list| format!("it reads {list}")));
        finding.evidence.extend(origin_of_shapes(case, culprit));
        report(case, finding, found);
    }
    if costly.is_empty() {
        look_for_spread(case, &paths, found)?;
    }
    Ok(())
}

/// No one function loses much, as in a compiler whose every pass reads the same tree.
fn look_for_spread(
    case: &Case<'_>,
    paths: &SlowPaths<'_, '_>,
    found: &mut Found,
) -> Result<(), Lack> {
    let readers = paths.culprits(|stack| stack.is_in(Work::MegamorphicRead));
    let Some(&first) = readers.first() else { return Ok(()) };
    // This counts the reads of skipped functions too, which no culprit has.
    let profile = case.profile;
    let work_of = profile.functions.map(|function| Work::of(&profile.strings[function.name]));
    let weight = case.time()?.weight_where(|sample| {
        work_of[profile.leaf(sample.stack).function] == Some(Work::MegamorphicRead)
    });
    if !case.lasts_at_least(weight, COSTLY_TIME) {
        return Ok(());
    }
    let share = case.share(weight).unwrap_or_default();
    let (name, functions) =
        (profile.name(first.function), plural(readers.len() as u64, "function"));
    let spread = format!(
        "from objects of many shapes take {} of the time, spread over {functions}, most in {name}",
        percent(share)
    );
    if !case.is_at_least(weight, SPREAD_SHARE, LEAST_SAMPLES) {
        if case.is_at_least(weight, NOTED_SHARE, LEAST_SAMPLES) {
            found.notes.push(format!("reads {spread}"));
        }
        return Ok(());
    }
    let mut finding = finding_at_site(case, first, "");
    finding.headline = format!("Reads {spread}");
    finding.remedy = case.remedy("many-shapes-spread", "Give the objects fewer shapes.").to_owned();
    finding.costs(share);
    for &reader in readers.iter().take(FUNCTIONS_SHOWN) {
        finding.saw(describe_reader(case, reader));
    }
    finding.evidence.extend(origin_of_shapes(case, first));
    report(case, finding, found);
    Ok(())
}

fn finding_at_site(case: &Case<'_>, culprit: Culprit, predicate: &str) -> Finding {
    let site = Sites::of(case, culprit.function, is_megamorphic_read).likeliest(case, culprit);
    let line = site.map(|site| site.place.line).or(culprit.line);
    finding(case, Culprit { line, ..culprit }, CHECK.id, predicate)
}

fn describe_reader(case: &Case<'_>, reader: Culprit) -> String {
    let (profile, function) = (case.profile, &case.profile.functions[reader.function]);
    let mut text = format!(
        "{} in {}, at {}:{}",
        percent(case.share(reader.weight).unwrap_or_default()),
        profile.name(reader.function),
        base_name(profile.text(function.file).unwrap_or_default()),
        function.line.unwrap_or(1),
    );
    if let Some(list) = Sites::of(case, reader.function, is_megamorphic_read).list() {
        text += &format!(", which reads {list}");
    }
    text
}

fn origin_of_shapes(case: &Case<'_>, culprit: Culprit) -> Option<String> {
    let site = Sites::of(case, culprit.function, is_megamorphic_read).likeliest(case, culprit)?;
    Some(format!(
        "of the shapes that {} meets, more got their last property in {}, than anywhere else",
        cache_sites::access(site),
        cache_sites::place(site.shaped_at.as_ref()?)
    ))
}

fn is_megamorphic_read(site: &CacheSite) -> bool {
    site.is_megamorphic && !site.is_write && site.property.is_some()
}

fn report(case: &Case<'_>, finding: Finding, found: &mut Found) {
    found.findings.push(finding);
    found.rests_on_stacks = true;
    cache_sites::note_if_absent(case, found);
}
