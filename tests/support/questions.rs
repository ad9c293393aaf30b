//! Asks a profile every question, whole and through the filters. The property tests and the fuzz
//! targets share it.

use std::io::sink;
use std::sync::Arc;

use jitlens_analysis::groups::By;
use jitlens_analysis::{
    Selection, Study, annotate, callers, check, compiles, diff, doctor, history, split, summary,
    timeline, top, tree, warmup,
};
use jitlens_model::{Profile, Result};
use jitlens_render::flame::{self, ColourBy};
use jitlens_render::page::Terminal;
use jitlens_render::report::{Report, Runs};
use jitlens_render::views::annotate::{Layout, Listings};
use jitlens_render::{View, export, write_json};

/// A refusal is a fine answer. Only a panic is not. `variant` picks the filters and the options,
/// since asking with all of them would be slow.
pub(crate) fn ask_everything(profile: &Profile, variant: usize) {
    let profile = Arc::new(profile.clone());
    let whole = &Study::of(Arc::clone(&profile));
    ask(whole);
    let filtered = whole.with_selection(selection(&profile, variant));
    if let Ok(filtered) = &filtered {
        ask(filtered);
    }
    let study = filtered.as_ref().unwrap_or(whole);
    compare(whole, study);
    draw(whole, study, variant);
}

/// It changes with any byte, so each damaged copy of a file takes its own path.
pub(crate) fn variant_of(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |sum: usize, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
}

fn selection(profile: &Profile, variant: usize) -> Selection {
    let vowel = || vec!["[aeiou]$".to_owned()];
    let none = Selection::default();
    let middle = profile.span().map(|span| span.start / 2 + span.end / 2);
    match variant % 8 {
        0 => Selection { focus: vowel(), ..none },
        1 => Selection { ignore: vowel(), thread_frames: true, ..none },
        2 => Selection { hide: vowel(), own: vec!["[st]".to_owned()], ..none },
        3 => Selection { threads: vec!["[a1]".to_owned()], ..none },
        4 => Selection { since: middle, ..none },
        5 => Selection { until: middle, hide: vec![".".to_owned()], ..none },
        6 => Selection { processes: vec![".".to_owned()], ..none },
        _ => Selection { metric: profile.metrics().last().map(|it| it.name.clone()), ..none },
    }
}

fn ask(study: &Study) {
    show(summary::summary(study, &[], Some(3)));
    show(top::top(study, By::Line, Some(3)));
    let mut options = tree::Options::default();
    (options.bottom_up, options.depth, options.min_share) = (true, Some(3), 0.1);
    show(tree::tree(study, options));
    show(split::split(study));
    show(compiles::compiles(study));
    show(history::history(study, "a"));
    show(timeline::timeline(study, &timeline::Options::default()));
    let listings =
        |annotate| Listings { annotate, listed: 3, shows_cold: false, layout: Layout::Regions };
    show(annotate::annotate(study, &annotate::Options::default()).map(listings));
    show(warmup::warmup(study, &warmup::Options::default()));
    show(doctor::doctor(study));
    show(top::top(study, By::Own, Some(3)));
    show(callers::callers(study, "a"));
}

fn compare(before: &Study, after: &Study) {
    const LIMITS: [&str; 7] =
        ["gc=5%", "self:a=5%", "total:e=5%", "deopts=0", "failed=0", "findings=0", "growth=5%"];
    let options = diff::Options::default();
    show(diff::diff(&[before], &[after], &options));
    // One at a time, since a limit that cannot be measured ends a check.
    for limit in LIMITS {
        let baseline: &[&Study] = if limit.starts_with("growth") { &[before] } else { &[] };
        let inputs =
            check::Inputs { study: after, runs: &[after], baseline, ignore_failure: false };
        show(check::check(&inputs, &[limit.parse().unwrap()], &options));
    }
}

fn draw(before: &Study, study: &Study, variant: usize) {
    let options = flame::Options {
        layout: flame::Layout {
            title: String::new(),
            width: 400,
            inverted: false,
            is_interactive: true,
        },
        reverse: variant.is_multiple_of(5),
        colour_by: [ColourBy::Activity, ColourBy::Tier, ColourBy::Module][variant % 3],
    };
    show(flame::flame(study, &options));
    let runs = Runs { before: &[before], after: &[study], options: &diff::Options::default() };
    if Report::new(study).comparing(runs).write(None, &mut sink()).is_err() {
        show(Report::new(study).write(None, &mut sink()));
    }
    if let Ok(measure) = study.measure() {
        let writers = [export::speedscope::write, export::pprof::write, export::folded::write];
        let _ = writers[variant % 3](measure, &mut sink());
    }
}

fn show(answer: Result<impl View>) {
    if let Ok(view) = answer {
        let page = view.page(None);
        Terminal { width: Some(60), has_colour: false }.write(&page, &mut sink()).unwrap();
        page.write_markdown(&mut sink()).unwrap();
        write_json(&view, &[], &mut sink()).unwrap();
        view.write_csv(&mut sink()).transpose().unwrap();
    }
}
