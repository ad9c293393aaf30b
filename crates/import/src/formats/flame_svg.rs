//! Flame graph SVGs, from every generation of `flamegraph.pl`, from inferno and from jitlens.
//!
//! ```text
//! <g><title>parse (1,234 samples, 5.67%)</title><rect x="10.0" y="37" width="66.9" height="15.0"/></g>
//! ```
//!
//! Frames come in any order, so they nest by geometry. Widths are rounded, so they weigh by the counts in their labels.
//! jitlens's own pictures also hold the profile itself, narrow frames included, and that is read in their place.

mod drawing;
mod label;
mod markup;
mod nest;

use jitlens_model::{Basis, Builder, Error, LossKind, Metric, Profile, Result, Sample, TableId, Topic, Unit, saved};

use crate::blocks::read_blocks;
use crate::{Confidence, Importer, Input};
use drawing::Drawing;
use markup::{Tags, before_last_tag};

/// Stands for frames that have weight in a picture but are not in it.
pub(super) const OMITTED: &str = "[omitted]";
pub(super) const DIFFERENTIAL: &str = "this is a differential flame graph; only its second profile can be read from it";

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
            Some(root) if root.is("svg") && root.start == 0 && root.attribute("xmlns").is_none() => Confidence::Maybe,
            Some(root) if root.is("svg") => Confidence::Certain,
            _ => Confidence::Likely.when(markup.starts_with(b"<!DOCTYPE svg")),
        }
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut drawing = Drawing::default();
        read_blocks(input, out, before_last_tag, |(), _| (), |(): &mut (), block, _| drawing.read(block.text()))?;
        let fault = match (!drawing.saved.is_empty()).then(|| saved::decode(&drawing.saved)) {
            Some(Ok(profile)) => return adopt(profile, out),
            Some(Err(fault)) => Some(fault),
            None => None,
        };
        if drawing.shapes.iter().all(|shape| shape.title.figures.is_none()) || drawing.is_comparison {
            return Err(fault.unwrap_or_else(|| no_frames(&drawing)));
        }
        if !drawing.is_whole {
            out.lose_many(LossKind::Cut, "the picture ends early, so frames may be missing", 1);
        } else if let Some(fault) = fault {
            out.lose_many(LossKind::Malformed, &format!("only the frames that are drawn were read: {fault}"), 1);
        }
        for &place in &drawing.unplaced {
            out.lose(LossKind::Malformed, "skipped a frame whose position cannot be read", place);
        }
        nest::read_stacks(&drawing, out)
    }
}

/// The text from the first line that starts with a tag, if only a few lines stand above it.
pub(super) fn from_first_tag(head: &[u8]) -> Option<&[u8]> {
    let line_starts = memchr::memchr_iter(b'\n', &head[..head.len().min(2048)]).map(|end| end + 1);
    let opens_tag = |text: &&[u8]| text.starts_with(b"<");
    [0].into_iter().chain(line_starts).take(20).map(|start| head[start..].trim_ascii_start()).find(opens_tag)
}

/// Puts a saved profile in the place of the one that was begun.
fn adopt(mut profile: Profile, out: &mut Builder) -> Result<()> {
    let this = out.source();
    for source in &mut profile.sources {
        (source.path, source.format, source.title) = (this.path.clone(), this.format.clone(), this.title.clone());
    }
    *out = Builder::default();
    out.absorb(profile)
}

fn no_frames(drawing: &Drawing) -> Error {
    let (message, help) = if !drawing.is_whole {
        ("this SVG ends before it has any frames", "copy or draw it again")
    } else if drawing.is_error_message {
        ("this flame graph has no frames: it was drawn from empty input", "check the stacks that it was drawn from")
    } else if drawing.is_comparison {
        ("the frames of this picture compare two profiles", "read the two profiles themselves")
    } else {
        (
            "this SVG has no flame graph frames, which are labelled like `main (12 samples, 3.40%)`",
            "use a flame graph from flamegraph.pl, inferno or jitlens, or the recording behind the picture",
        )
    };
    Error::invalid(message).with_help(help)
}

pub(super) fn overflow() -> Error {
    Error::limit("a weight overflows: the limit is 2^64").with_help("draw the graph again with smaller weights")
}

/// The metric that a picture's unit stands for, and what its counts are multiplied by.
pub(super) fn metric_of(unit: &str) -> (Metric, u64) {
    let nanos_each = match unit.to_lowercase().as_str() {
        "" | "samples" => return (Metric::samples(), 1),
        "bytes" => return (Metric::new(unit, Unit::Bytes, Basis::Sampled), 1),
        "ns" | "nsec" | "nanosecond" | "nanoseconds" => 1,
        "us" | "µs" | "μs" | "usec" | "microsecond" | "microseconds" => 1_000,
        "ms" | "msec" | "millisecond" | "milliseconds" => 1_000_000,
        "s" | "sec" | "second" | "seconds" => 1_000_000_000,
        _ => return (Metric::new(unit, Unit::Count, Basis::Sampled), 1),
    };
    (Metric::new(unit, Unit::Nanoseconds, Basis::Timed), nanos_each)
}

/// Keeps the weight that a picture's root has beyond the frames on it.
pub(super) fn add_omitted(table: TableId, weight: u64, out: &mut Builder) {
    if weight > 0 {
        let sample = Sample::of(out.label_stack(OMITTED));
        out.sample(table, sample, &[weight]);
        out.lose_many(LossKind::Dropped, "part of the total is in no frame of the picture; it shows as `[omitted]`", 1);
    }
}

/// If a frame with a count of 1 was wide enough to draw, then so was every frame.
pub(super) fn note_narrow_frames(least_count: u64, out: &mut Builder) {
    if least_count > 1 {
        let text = "a flame graph leaves out narrow frames, whose weight then counts as their caller's own; \
                    the recording behind it has them all";
        out.note(Topic::Stacks, text);
    }
}
