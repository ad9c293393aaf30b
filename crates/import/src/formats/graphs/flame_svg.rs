//! Flame graph SVGs, from every generation of `flamegraph.pl`, from inferno and from jitlens.
//!
//! ```text
//! <g><title>parse (1,234 samples, 5.67%)</title><rect x="10.0" y="37" width="66.9" height="15.0"/></g>
//! ```
//!
//! Frames come in any order, so they nest by geometry. Widths are rounded, so they weigh by the
//! counts in their labels. jitlens's own pictures also hold the profile itself, narrow frames
//! included, and that is read in their place.

mod drawing;
mod label;
mod markup;
mod nest;

use jitlens_model::{Builder, Error, LossKind, Profile, Result, saved};

use crate::scan::blocks::read_blocks;
use crate::stacks::flame_graph::from_first_tag;
use crate::{Confidence, Importer, Input};
use drawing::Drawing;
use markup::{Tags, before_last_tag};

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
        let mut tags = Tags::new(&markup[..markup.len().min(16 << 10)]);
        match tags.find(|tag| !tag.text.starts_with(b"?") && !tag.text.starts_with(b"!")) {
            // A line of folded stacks could start with `<svg` too.
            Some(root)
                if root.is("svg") && root.start == 0 && root.attribute("xmlns").is_none() =>
            {
                Confidence::Maybe
            }
            Some(root) if root.is("svg") => Confidence::Certain,
            _ => Confidence::Likely.when(markup.starts_with(b"<!DOCTYPE svg")),
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut drawing = Drawing::default();
        read_blocks(
            input,
            out,
            before_last_tag,
            |(), _| (),
            |(): &mut (), block, _| drawing.read(block.text()),
        )?;
        let fault = match (!drawing.saved.is_empty()).then(|| saved::decode(&drawing.saved)) {
            Some(Ok(profile)) => return adopt(profile, out),
            Some(Err(fault)) => Some(fault),
            None => None,
        };
        if drawing.shapes.iter().all(|shape| shape.title.figures.is_none()) || drawing.is_comparison
        {
            return Err(fault.unwrap_or_else(|| no_frames(&drawing)));
        }
        if !drawing.is_whole {
            out.lose_many(LossKind::Cut, "the picture ends early, so frames may be missing", 1);
        } else if let Some(fault) = fault {
            out.lose_many(
                LossKind::Malformed,
                &format!("only the frames that are drawn were read: {fault}"),
                1,
            );
        }
        for &place in &drawing.unplaced {
            out.lose(LossKind::Malformed, "skipped a frame whose position cannot be read", place);
        }
        nest::read_stacks(&drawing, out)
    }
}

/// Puts a saved profile in the place of the one that was begun.
fn adopt(mut profile: Profile, out: &mut Builder) -> Result<()> {
    let this = out.source();
    for source in &mut profile.sources {
        (source.path, source.format, source.title) =
            (this.path.clone(), this.format.clone(), this.title.clone());
    }
    *out = Builder::default();
    out.absorb(profile, 0)
}

fn no_frames(drawing: &Drawing) -> Error {
    let (message, help) = if !drawing.is_whole {
        ("this SVG ends before it has any frames", "copy or draw it again")
    } else if drawing.is_error_message {
        (
            "this flame graph has no frames: it was drawn from empty input",
            "check the stacks that it was drawn from",
        )
    } else if drawing.is_comparison {
        ("the frames of this picture compare two profiles", "read the two profiles themselves")
    } else {
        (
            "this SVG has no flame graph frames, which are labelled like `main (12 samples, \
             3.40%)`",
            "use a flame graph from flamegraph.pl, inferno or jitlens, or the recording behind \
             the picture",
        )
    };
    Error::invalid(message).with_help(help)
}
