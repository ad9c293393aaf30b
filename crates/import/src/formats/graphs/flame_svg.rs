//! Flame graph SVGs, from every generation of `flamegraph.pl`, from inferno and from jitlens.
//!
//! ```text
//! <g><title>parse (1,234 samples, 5.67%)</title><rect x="10" y="37" width="66.9" height="15"/></g>
//! ```
//!
//! Frames come in any order, so they nest by geometry. Widths are rounded, so they weigh by the
//! counts in their labels. jitlens's own pictures also hold the profile itself, narrow frames
//! included, and that is read in their place.

mod drawing;
mod frames;
mod label;
mod nest;

use jitlens_model::{Builder, Error, ErrorKind, LossKind, Profile, Result, saved};

use crate::scan::blocks::read_blocks_in_order;
use crate::scan::markup::{before_last_tag, visible_tags};
use crate::stacks::flame_graph::from_first_tag;
use crate::{Confidence, Importer, Input};
use drawing::Drawing;

pub(crate) struct FlameSvg;

impl Importer for FlameSvg {
    fn name(&self) -> &'static str {
        "flame-svg"
    }

    fn title(&self) -> &'static str {
        "a flame graph SVG"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let Some(markup) = from_first_tag(head) else { return Confidence::No };
        let mut tags = visible_tags(&markup[..markup.len().min(16 << 10)]);
        let root = tags.find(|tag| !matches!(tag.name, [b'?' | b'!', ..]));
        let Some(root) = root.filter(|root| root.name == b"svg") else {
            return Confidence::Likely.when(markup.starts_with(b"<!DOCTYPE svg"));
        };
        // A line of folded stacks could start with `<svg` too.
        if root.offset == 0 && !root.attributes().any(|(name, _)| name == b"xmlns") {
            Confidence::Maybe
        } else {
            Confidence::Certain
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut drawing = Drawing::default();
        read_blocks_in_order(input, out, before_last_tag, |block, _| drawing.read(block.text()))?;
        let mut fault_in_saved = None;
        if !drawing.saved.is_empty() {
            match saved::decode(&drawing.saved) {
                Ok(profile) => return adopt(profile, out),
                Err(fault) => fault_in_saved = Some(fault),
            }
        }
        if drawing.labelled().next().is_none() || drawing.is_comparison {
            return Err(fault_in_saved.unwrap_or_else(|| no_frames(&drawing)));
        }
        if !drawing.is_whole {
            out.lose_many(LossKind::Cut, "the picture ends early, so frames may be missing", 1);
        } else if let Some(fault) = fault_in_saved {
            let message = format!("only the frames that are drawn were read: {fault}");
            out.lose_many(LossKind::Malformed, &message, 1);
        }
        for &place in &drawing.unplaced {
            out.lose(LossKind::Malformed, "skipped a frame whose position cannot be read", place);
        }
        frames::read_stacks(&drawing, out)
    }
}

/// Puts a saved profile in the place of the one that was begun.
fn adopt(mut profile: Profile, out: &mut Builder) -> Result<()> {
    let this = out.source();
    for source in &mut profile.sources {
        source.path = this.path.clone();
        source.format = this.format.clone();
        source.title = this.title.clone();
    }
    *out = Builder::default();
    out.absorb(profile, 0)
}

fn no_frames(drawing: &Drawing) -> Error {
    if !drawing.is_whole {
        Error::invalid("this SVG ends before it has any frames").with_help("copy or draw it again")
    } else if drawing.is_error_message {
        Error::invalid("this flame graph has no frames: it was drawn from empty input")
            .with_help("check the stacks that it was drawn from")
    } else if drawing.is_comparison {
        Error::new(ErrorKind::Unrecognised, "the frames of this picture compare two profiles")
            .with_help("read the two profiles themselves")
    } else {
        let message = "this SVG has no flame graph frames, which are labelled like \
                       `main (12 samples, 3.40%)`";
        let help = "use a flame graph from flamegraph.pl, inferno or jitlens, or the recording \
                    behind the picture";
        Error::new(ErrorKind::Unrecognised, message).with_help(help)
    }
}
