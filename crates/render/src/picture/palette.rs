//! The one palette, of the pictures and the report. Its colours stay apart under the common kinds
//! of colour blindness.
//!
//! Kinds of thing take Okabe and Ito's hues. Ordered things take a ramp that darkens steadily, so
//! they also read in grey.

use std::fmt;

use jitlens_model::Activity;
use serde::{Serialize, Serializer};

/// `0xRRGGBB`. It prints and serialises as CSS.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub u32);

pub const INK: Colour = Colour(0x1a1a1a);
pub const FAINT_INK: Colour = Colour(0x595959);
pub const GRID: Colour = Colour(0xe3e3e3);
pub const WHITE: Colour = Colour(0xffffff);

pub const BLUE: Colour = Colour(0x0072b2);
pub const ORANGE: Colour = Colour(0xe69f00);
pub const GREEN: Colour = Colour(0x009e73);
pub const PINK: Colour = Colour(0xcc79a7);
pub const SKY: Colour = Colour(0x56b4e9);
/// For trouble: failures, deoptimisations, regressions.
pub const RED: Colour = Colour(0xd55e00);
const YELLOW: Colour = Colour(0xf0e442);
pub const SAND: Colour = Colour(0xd6c7ae);
pub const GREY: Colour = Colour(0x8c8c8c);
pub const LIGHT_GREY: Colour = Colour(0xd4d4d4);

pub const DEOPTS: Colour = ORANGE;
pub const FAILURES: Colour = RED;
pub const CODE_CACHE_FULL: Colour = PINK;
/// For a level that rises and falls, such as the length of a queue.
pub const GAUGE: Colour = BLUE;

/// How many shades a colour has for the frames of a flame graph.
pub const SHADES: u32 = 11;

/// A colour, and what it stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Swatch {
    pub label: String,
    pub colour: Colour,
}

impl Swatch {
    pub fn new(label: impl Into<String>, colour: Colour) -> Self {
        Self { label: label.into(), colour }
    }
}

impl Colour {
    /// `share` of the way from this colour to another.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let mut channels = self.0.to_be_bytes();
        for (channel, target) in channels.iter_mut().zip(other.0.to_be_bytes()) {
            let (from, to) = (f64::from(*channel), f64::from(target));
            *channel = (from + (to - from) * share.clamp(0.0, 1.0)).round() as u8;
        }
        Self(u32::from_be_bytes(channels))
    }

    /// Light enough for a label to be read on it. It is the middle [`Colour::shade`].
    pub fn tint(self) -> Self {
        self.shade(SHADES / 2)
    }

    /// Near the tint, so that neighbours of one colour can be told apart. Any number will do.
    pub fn shade(self, number: u32) -> Self {
        self.towards(WHITE, 0.15 + f64::from(number % SHADES) * 0.02)
    }

    /// The colour of text on this one.
    pub fn ink(self) -> Self {
        let [_, red, green, blue] = self.0.to_be_bytes().map(u32::from);
        if 3 * red + 6 * green + blue < 1000 { WHITE } else { INK }
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}

impl Serialize for Colour {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The colour of the `index`th activity of the user's own: a hue that no built-in one has.
pub fn users_activity(index: usize) -> Colour {
    const HUES: [Colour; 4] = [RED, BLUE, Colour(0x882255), Colour(0x999933)];
    HUES[index % HUES.len()]
}

pub fn activity(activity: Activity) -> Colour {
    match activity {
        Activity::Application => SKY,
        Activity::Compile => ORANGE,
        Activity::Gc => GREEN,
        Activity::Load => YELLOW,
        Activity::Runtime => PINK,
        Activity::Idle => LIGHT_GREY,
        Activity::Unattributed => GREY,
    }
}

/// The colour of the `index`th of `count` tiers, or other ordered things: light for the lowest,
/// dark for the highest.
pub fn ramp(index: usize, count: usize) -> Colour {
    // Points on the viridis scale.
    const STOPS: [u32; 6] = [0xf4e04d, 0x7ad151, 0x22a884, 0x2a788e, 0x414487, 0x440154];
    let share = if count < 2 { 0.6 } else { index.min(count - 1) as f64 / (count - 1) as f64 };
    let position = share * (STOPS.len() - 1) as f64;
    let below = (position as usize).min(STOPS.len() - 2);
    Colour(STOPS[below]).towards(Colour(STOPS[below + 1]), position - below as f64)
}

const DISTINCT: [Colour; 7] = [BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW];
/// How many colours [`distinct`] gives before it repeats.
pub const DISTINCT_COUNT: usize = DISTINCT.len();

/// The colour of the `index`th of some unordered things.
pub fn distinct(index: usize) -> Colour {
    DISTINCT[index % DISTINCT_COUNT]
}
