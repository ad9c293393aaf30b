//! The page's colours, which are those of the pictures.

use jitlens_analysis::Study;
use jitlens_analysis::timeline::Mark;
use jitlens_model::{Activity, Column, FrameId, TierId};
use serde::Serialize;

use crate::picture::colouring::{self, FrameColours, colour_of};
use crate::picture::palette::{self, Colour, SHADES, Swatch};
use crate::wording::timeline::{DEOPTS, FAILURES};

#[derive(Serialize)]
pub(super) struct Palette {
    /// The built-in ones, then the user's.
    activities: Vec<Paint>,
    /// For the frames that are not the user's, where there is only one activity.
    library: Option<Paint>,
    /// For the tier of an event.
    tiers: Column<TierId, Swatch>,
    /// The ways to colour frames that the input supports.
    by_tier: Option<Frames>,
    by_module: Option<Frames>,
    /// For the timeline's tracks.
    deopts: Swatch,
    failures: Swatch,
    code_cache_full: Swatch,
    pauses: Colour,
    gauge: Colour,
    /// For what has no colour of its own.
    plain: Colour,
}

/// A swatch, with the colours that a flame graph makes of it.
#[derive(Serialize)]
struct Paint {
    label: String,
    /// For a bar or a dot.
    colour: Colour,
    /// For the flame graph's legend.
    tint: Colour,
    /// For its frames.
    shades: Vec<Colour>,
}

#[derive(Serialize)]
struct Frames {
    paints: Vec<Paint>,
    /// Indices into `paints`.
    of_frame: Column<FrameId, u8>,
}

impl Palette {
    pub(super) fn of(study: &Study) -> Self {
        let profile = study.profile();
        let ramp = colouring::tiers(profile);
        let mut tiers = Column::default();
        for (tier, _) in profile.tiers.iter() {
            let label = profile.tier_label(tier);
            tiers.push(Swatch::new(label, for_both_themes(colour_of(label, &ramp))));
        }
        let (mut by_tier, mut by_module) = (None, None);
        if colouring::frames_have_tiers(profile) {
            by_tier = Some(Frames::of(colouring::frames_by_tier(profile)));
        }
        if colouring::frames_have_modules(profile)
            && let Ok(measure) = study.measure()
        {
            by_module = Some(Frames::of(colouring::frames_by_module(study, measure)));
        }
        Self {
            activities: colouring::activities(study).into_iter().map(Paint::of).collect(),
            library: study
                .measure()
                .ok()
                .and_then(|it| colouring::library(study, it))
                .map(Paint::of),
            tiers,
            by_tier,
            by_module,
            deopts: Swatch::new(DEOPTS, palette::DEOPTS),
            failures: Swatch::new(FAILURES, palette::FAILURES),
            code_cache_full: Swatch::new(Mark::CODE_CACHE_FULL, palette::CODE_CACHE_FULL),
            pauses: palette::activity(Activity::Gc),
            gauge: for_both_themes(palette::GAUGE),
            plain: palette::GREY,
        }
    }
}

impl Frames {
    fn of(FrameColours { swatches, of_frame }: FrameColours) -> Self {
        Self { paints: swatches.into_iter().map(Paint::of).collect(), of_frame }
    }
}

impl Paint {
    fn of(Swatch { label, colour }: Swatch) -> Self {
        // The page writes on every frame in dark ink, so it gets only the lighter shades.
        let shades = (SHADES / 2..SHADES).map(|number| colour.shade(number)).collect();
        Self { label, colour: for_both_themes(colour), tint: colour.tint(), shades }
    }
}

/// A dark colour would be lost on a dark page, so it gives way to its tint.
fn for_both_themes(colour: Colour) -> Colour {
    if colour.ink() == palette::WHITE { colour.tint() } else { colour }
}
