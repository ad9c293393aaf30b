//! Which colour each activity, tier and module of a profile has, in every picture and the report.

use std::cmp::Reverse;

use jitlens_analysis::Study;
use jitlens_analysis::groups::By;
use jitlens_analysis::measure::Measure;
use jitlens_model::{Activity, Column, FrameId, FunctionKind, Profile, TierClass, TierId};
use jitlens_vm::labels::base_name;

use super::palette::{self, Colour, Swatch};

/// A [`FrameColours`] has at most this many swatches.
pub(crate) const MOST_SWATCHES: usize = 16;

/// A legend, and each frame's place in it.
pub(crate) struct FrameColours {
    pub(crate) swatches: Vec<Swatch>,
    pub(crate) of_frame: Column<FrameId, u8>,
}

/// In the classifier's order: the built-in activities, then the user's.
pub(crate) fn activities(study: &Study) -> Vec<Swatch> {
    let mut swatches = Vec::new();
    for (index, name) in study.classifier().activities().into_iter().enumerate() {
        let colour = match Activity::ALL.get(index) {
            Some(&built_in) => palette::activity(built_in),
            None => palette::users_activity(index - Activity::ALL.len()),
        };
        swatches.push(Swatch::new(name, colour));
    }
    swatches
}

/// Where all weight has one activity, a graph by activity would have one colour. This swatch then
/// sets the library's frames apart from the user's.
pub(crate) fn library(study: &Study, measure: &Measure) -> Option<Swatch> {
    let mut activities = measure.samples().map(|(sample, _)| study.classifier().of_sample(sample));
    let first = activities.next()?;
    if activities.any(|activity| activity != first) {
        return None;
    }
    let is_own = study.own_functions();
    let has_both = is_own.contains(&true) && is_own.contains(&false);
    has_both.then(|| Swatch::new("library code", palette::SAND))
}

/// The tiers that a frame or an event has, darker as they rise. Samples and logs share the ramp, so
/// a tier has one colour in a flame graph and on a timeline.
pub(crate) fn tiers(profile: &Profile) -> Vec<Swatch> {
    let of_frames = profile.frames.values().filter_map(|frame| frame.tier);
    let of_events = profile.jit.iter().filter_map(|event| event.kind.tier());
    let mut swatches = Vec::new();
    let mut labels = Vec::new();
    for tier in in_order(profile, of_frames.chain(of_events)) {
        let label = profile.tier_label(tier);
        if profile.tiers[tier].class == TierClass::Native {
            // Native code and its wrappers are no step on the way to optimised code.
            swatches.push(Swatch::new(label, palette::LIGHT_GREY));
        } else if !labels.contains(&label) {
            labels.push(label);
        }
    }
    for (index, &label) in labels.iter().enumerate() {
        // The ramp's darkest end would swallow a frame's label, and be lost on a dark page.
        swatches.push(Swatch::new(label, palette::ramp(index, labels.len() + 1)));
    }
    swatches
}

/// The colour that a legend has for a label, or else grey.
pub(crate) fn colour_of(label: &str, swatches: &[Swatch]) -> Colour {
    swatches.iter().find(|it| it.label == label).map_or(palette::GREY, |it| it.colour)
}

/// Each of the `used` tiers once, lowest first.
fn in_order(profile: &Profile, used: impl Iterator<Item = TierId>) -> Vec<TierId> {
    let mut is_used = profile.tiers.map(|_| false);
    for tier in used {
        is_used[tier] = true;
    }
    let mut tiers: Vec<_> = is_used.iter().map(|(id, _)| id).filter(|&id| is_used[id]).collect();
    tiers.sort_by_key(|&id| {
        (profile.tiers[id].class, profile.tiers[id].rank, profile.tier_label(id))
    });
    tiers
}

pub(crate) fn frames_have_tiers(profile: &Profile) -> bool {
    profile.frames.values().any(|frame| frame.tier.is_some())
}

pub(crate) fn frames_have_modules(profile: &Profile) -> bool {
    profile.functions.values().any(|function| function.module.is_some())
}

/// A frame with no tier is coloured by its kind of function.
pub(crate) fn frames_by_tier(profile: &Profile) -> FrameColours {
    let tierless = [
        Swatch::new("native", palette::LIGHT_GREY),
        Swatch::new("kernel", palette::PINK),
        Swatch::new("tier unknown", palette::GREY),
    ];
    let mut shown = in_order(profile, profile.frames.values().filter_map(|frame| frame.tier));
    shown.truncate(MOST_SWATCHES - tierless.len());

    let mut of_frame = Column::default();
    for frame in profile.frames.values() {
        let among_tierless = match profile.functions[frame.function].kind {
            FunctionKind::Native | FunctionKind::Stub => 0,
            FunctionKind::Kernel => 1,
            _ => 2,
        };
        let place = shown.iter().position(|&tier| Some(tier) == frame.tier);
        of_frame.push(place.unwrap_or(shown.len() + among_tierless) as u8);
    }

    let all = tiers(profile);
    let labels = shown.iter().map(|&tier| profile.tier_label(tier));
    let swatches = labels.map(|label| Swatch::new(label, colour_of(label, &all)));
    FrameColours { swatches: swatches.chain(tierless).collect(), of_frame }
}

/// The modules with most self weight get a colour each.
pub(crate) fn frames_by_module(study: &Study, measure: &Measure) -> FrameColours {
    let modules = study.groups(By::Module);
    let mut weights = vec![0; modules.count()];
    for (sample, weight) in measure.samples() {
        weights[modules.of_stack(sample.stack)] += weight;
    }
    let mut heaviest: Vec<u32> = (0..modules.count() as u32).collect();
    heaviest.sort_by_key(|&module| Reverse(weights[module as usize]));
    heaviest.truncate(palette::DISTINCT_COUNT);

    let mut place_of_module = vec![heaviest.len() as u8; modules.count()];
    let mut swatches = Vec::new();
    for (place, &module) in heaviest.iter().enumerate() {
        place_of_module[module as usize] = place as u8;
        swatches.push(Swatch::new(base_name(modules.spelling(module)), palette::distinct(place)));
    }
    swatches.push(Swatch::new("other modules", palette::LIGHT_GREY));
    let of_frame = modules.of_frame.map(|&module| place_of_module[module as usize]);
    FrameColours { swatches, of_frame }
}
