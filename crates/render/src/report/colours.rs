//! The page's colours, from the palette that the pictures use.

use jitlens_model::{Activity, Profile, Tier};
use serde::Serialize;

use crate::picture::palette::{self, Colour};

#[derive(Serialize)]
pub(super) struct Palette {
    activities: Vec<Labelled>,
    /// For each of the profile's tiers.
    tiers: Vec<String>,
    distinct: Vec<String>,
    plain: String,
    better: String,
    worse: String,
}

#[derive(Serialize)]
struct Labelled {
    label: String,
    colour: String,
}

impl Palette {
    /// `activities` are the built-in ones, then the user's.
    pub(super) fn of(profile: &Profile, activities: &[&str]) -> Self {
        let spare = [palette::BLUE, palette::RED, palette::ramp(4, 6), palette::ramp(1, 6)];
        let colours =
            Activity::ALL.map(palette::activity).into_iter().chain(spare.into_iter().cycle());
        let labelled = |(label, colour): (&&str, Colour)| Labelled {
            label: label.to_string(),
            colour: colour.to_string(),
        };

        let place = |tier: &Tier| (tier.rank, &profile.strings[tier.label]);
        let mut order: Vec<_> = profile.tiers.values().map(place).collect();
        order.sort_unstable();
        // The ramp's darkest colour would be lost on a dark page.
        let tier = |tier| {
            palette::ramp(
                order.partition_point(|&other| other < place(tier)),
                order.len().max(3) + 1,
            )
        };
        Self {
            activities: activities.iter().zip(colours).map(labelled).collect(),
            tiers: profile.tiers.values().map(|its| tier(its).to_string()).collect(),
            distinct: (0..palette::DISTINCT_COUNT)
                .map(|index| palette::distinct(index).to_string())
                .collect(),
            plain: palette::GREY.to_string(),
            better: palette::BLUE.to_string(),
            worse: palette::RED.to_string(),
        }
    }
}
