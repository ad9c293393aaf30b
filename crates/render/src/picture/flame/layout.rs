//! The size of a flame graph, and what is left out to keep within it.

use jitlens_analysis::words;

pub(super) const MOST_ROWS: usize = 600;
/// With [`MOST_ROWS`], this keeps the tree inside its own limit.
const MOST_IN_A_ROW: u32 = 12_000;
/// Browsers crawl past this many.
const MOST_FRAMES: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Layout {
    pub title: String,
    /// In pixels.
    pub width: u32,
    /// The root is at the top.
    pub inverted: bool,
    /// False for a picture that will become a PNG, and so needs no script or data.
    pub is_interactive: bool,
}

impl Layout {
    pub const DEFAULT_WIDTH: u32 = 1200;

    /// Lighter frames are too narrow to draw. Only zooming makes less than a pixel worth having.
    pub(super) fn least_weight(&self, total: u64) -> u64 {
        let most_in_a_row = self.width.saturating_mul(if self.is_interactive { 10 } else { 1 });
        total.div_ceil(most_in_a_row.clamp(1, MOST_IN_A_ROW).into()).max(1)
    }
}

/// Bounds the number of frames. None is wider than its parent, so what is left is still a tree.
pub(super) fn keep_widest<T>(nodes: &mut Vec<T>, weight: impl Fn(&T) -> u64) {
    if nodes.len() > MOST_FRAMES {
        let mut weights: Vec<u64> = nodes.iter().map(&weight).collect();
        let (_, &mut too_light, _) = weights.select_nth_unstable(nodes.len() - MOST_FRAMES - 1);
        nodes.retain(|node| weight(node) > too_light);
    }
}

/// The weight of the stacks that are not drawn to their end.
pub(super) struct Shortened {
    total: u64,
    pub(super) weight: u64,
    /// The part of `weight` that goes on past the last row. The rest is too narrow.
    too_deep: u64,
}

impl Shortened {
    /// Starts with nothing drawn.
    pub(super) fn all_of(total: u64) -> Self {
        Self { total, weight: total, too_deep: 0 }
    }

    /// Counts a node that is drawn, by its own weight and that with its callees.
    pub(super) fn draw(&mut self, depth: u32, own: u64, total: u64) {
        self.weight -= own;
        if depth as usize + 1 == MOST_ROWS {
            self.too_deep += total - own;
        }
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.weight > self.too_deep {
            notes.push(format!(
                "{} of the weight is in stacks that end in frames too narrow to draw; `--focus` \
                 widens them",
                self.percent(self.weight - self.too_deep)
            ));
        }
        if self.too_deep > 0 {
            notes.push(format!(
                "{} of the weight is in stacks that go on past the {MOST_ROWS} rows that are \
                 drawn; `--hide` shortens them",
                self.percent(self.too_deep)
            ));
        }
        notes
    }

    fn percent(&self, weight: u64) -> String {
        words::percent(weight as f64 / self.total as f64)
    }
}

/// For each node of a depth-first list, given by its depth, the index of its parent.
pub(super) fn parents(depths: impl Iterator<Item = u32>) -> Vec<Option<u32>> {
    let mut parents = Vec::new();
    let mut path = Vec::new();
    for (depth, index) in depths.zip(0..) {
        path.truncate(depth as usize);
        parents.push(path.last().copied());
        path.push(index);
    }
    parents
}
