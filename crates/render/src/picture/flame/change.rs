//! How far each frame of a differential graph can be believed, and its colour. The picture and the
//! report both draw from this.

use jitlens_analysis::diff::{DiffNode, DiffTree};

use super::layout::parents;
use crate::picture::palette::{self, Colour, Swatch};
use crate::wording::diff::{GONE, NEW, WITHIN_NOISE};

const NEUTRAL: Colour = Colour(0xe6e6e6);
/// How many colours there are on each side of no change.
const STEPS: usize = 20;

/// How far a frame's change can be believed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    Noise,
    /// Most of it is the significant change of functions that it calls.
    Callees,
    /// Most of it is its own, and its function's change is significant.
    Own,
}

impl Evidence {
    /// In the order of their numbers.
    pub(crate) const ALL: [Self; 3] = [Self::Noise, Self::Callees, Self::Own];

    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Noise => WITHIN_NOISE,
            Self::Callees => "through a significant change in what it calls",
            Self::Own => "significant",
        }
    }

    /// The colour of a change from -1, for code that is gone, to 1, for code that is new. It is on
    /// the [`Evidence::scale`], rounded away from the middle so that a small change keeps its hue.
    pub(crate) fn colour(self, change: f64) -> Colour {
        let steps = ((change.abs() * STEPS as f64).ceil() as usize).min(STEPS);
        self.colour_of_step(if change > 0.0 { STEPS + steps } else { STEPS - steps })
    }

    /// The colours of evenly spaced changes, from -1 to 1.
    pub(crate) fn scale(self) -> impl Iterator<Item = Colour> {
        (0..=2 * STEPS).map(move |step| self.colour_of_step(step))
    }

    fn colour_of_step(self, step: usize) -> Colour {
        let size = step.abs_diff(STEPS) as f64 / STEPS as f64;
        let strength = match self {
            _ if step == STEPS => 0.0,
            Self::Noise => 0.15 * size,
            Self::Callees => 0.18 + 0.82 * size,
            Self::Own => 0.45 + 0.55 * size,
        };
        NEUTRAL.towards(if step > STEPS { palette::RED } else { palette::BLUE }, strength)
    }
}

pub(crate) fn legend() -> Vec<Swatch> {
    vec![
        Swatch::new(NEW, Evidence::Own.colour(1.0)),
        Swatch::new("grew", Evidence::Own.colour(0.3)),
        Swatch::new("shrank", Evidence::Own.colour(-0.3)),
        Swatch::new(GONE, Evidence::Own.colour(-1.0)),
        Swatch::new(WITHIN_NOISE, NEUTRAL),
    ]
}

/// What `[before, after]` grew by, beyond what the runs differ by throughout.
pub(super) fn growth(tree: &DiffTree, [before, after]: [f64; 2]) -> f64 {
    after - before * tree.scale
}

/// The evidence for each of a tree's nodes, and for all of them together.
pub(crate) struct Judged {
    pub(crate) nodes: Vec<Evidence>,
    pub(super) root: Evidence,
}

pub(crate) fn judge(tree: &DiffTree) -> Judged {
    // For each node, the growth at or under it that is in functions whose change is significant.
    let mut under: Vec<f64> = tree.nodes.iter().map(|it| significant_growth(tree, it)).collect();
    let mut under_root = 0.0;
    let mut growth_of_root = 0.0;
    let mut nodes = vec![Evidence::Noise; tree.nodes.len()];
    let parents = parents(tree.nodes.iter().map(|node| node.depth));
    // Children come after their parent, so they are all added before it is judged.
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let growth = growth(tree, node.total);
        nodes[index] = evidence(growth, significant_growth(tree, node), under[index]);
        if let Some(parent) = parents[index] {
            under[parent as usize] += under[index];
        } else {
            under_root += under[index];
            growth_of_root += growth;
        }
    }
    Judged { nodes, root: evidence(growth_of_root, 0.0, under_root) }
}

/// The growth of a node's own weight, if its function's change is significant.
fn significant_growth(tree: &DiffTree, node: &DiffNode) -> f64 {
    let (_, is_significant) = tree.functions[node.function as usize];
    if is_significant { growth(tree, node.own) } else { 0.0 }
}

/// Significant functions must explain most of the growth, or a caller would be blamed for noise.
fn evidence(growth: f64, significant_own: f64, significant_under: f64) -> Evidence {
    if growth == 0.0 {
        Evidence::Noise
    } else if significant_own / growth >= 0.5 {
        Evidence::Own
    } else if significant_under / growth >= 0.5 {
        Evidence::Callees
    } else {
        Evidence::Noise
    }
}
