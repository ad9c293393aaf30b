//! Asks a profile every question. The property tests and the fuzz targets share it.

use jitlens_analysis::Study;
use jitlens_analysis::groups::By;
use jitlens_analysis::{
    annotate, compiles, diff, doctor, history, split, summary, timeline, top, tree, warmup,
};
use jitlens_model::{Profile, Result};
use jitlens_render::page::Terminal;
use jitlens_render::views::annotate::Listings;
use jitlens_render::{View, export, write_json};

/// A refusal is a fine answer. Only a panic is not.
pub(crate) fn ask_everything(profile: &Profile) {
    let study = &Study::of(profile.clone());
    show(summary::summary(study, &[], Some(3)));
    show(top::top(study, By::Line, Some(3)));
    show(tree::tree(study, tree::Options { bottom_up: true, depth: Some(3), min_share: 0.1 }));
    show(split::split(study));
    show(compiles::compiles(study));
    show(history::history(study, "a"));
    show(timeline::timeline(study, &timeline::Options::default()));
    let listings = |annotate| Listings { annotate, listed: 3, shows_cold: false };
    show(annotate::annotate(study, &annotate::Options::default()).map(listings));
    show(warmup::warmup(study, &warmup::Options::default()));
    show(doctor::doctor(study));
    show(diff::diff(&[study], &[study], &diff::Options::default()));
    if let Ok(measure) = study.measure() {
        let _ = export::speedscope::write(measure, &mut std::io::sink());
    }
}

fn show(answer: Result<impl View>) {
    if let Ok(view) = answer {
        Terminal { width: Some(60), has_colour: false }
            .write(&view.page(None), &mut std::io::sink())
            .unwrap();
        write_json(&view, &[], &mut std::io::sink()).unwrap();
    }
}
