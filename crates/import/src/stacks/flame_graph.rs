//! What flame graphs have in common, whether they are SVG or HTML.

use jitlens_model::{
    Basis, Builder, Error, LossKind, Metric, Sample, TableId, TimeUnit, Topic, Unit,
};

use crate::scan::numbers::weight_overflow;

/// Stands for frames that have weight in a picture but are not in it.
pub(crate) const OMITTED: &str = "[omitted]";

pub(crate) const DIFFERENTIAL: &str =
    "this is a differential flame graph; only its second profile can be read from it";

/// The text from the first line that starts with a tag, if only a few lines stand above it.
pub(crate) fn from_first_tag(head: &[u8]) -> Option<&[u8]> {
    let line_starts = memchr::memchr_iter(b'\n', &head[..head.len().min(2048)]).map(|end| end + 1);
    std::iter::once(0)
        .chain(line_starts)
        .take(20)
        .map(|start| head[start..].trim_ascii_start())
        .find(|text| text.starts_with(b"<"))
}

pub(crate) fn overflow() -> Error {
    weight_overflow("draw the graph again with smaller weights")
}

/// The metric that a picture's unit stands for, and what its counts are multiplied by.
pub(crate) fn metric_of(unit: &str) -> (Metric, u64) {
    let word = unit.to_lowercase();
    if let Some(time) = TimeUnit::named(&word) {
        return (Metric::new(unit, Unit::Nanoseconds, Basis::Timed), time.nanos as u64);
    }
    let metric = match word.as_str() {
        "" | "samples" => Metric::samples(),
        "bytes" => Metric::new(unit, Unit::Bytes, Basis::Sampled),
        _ => Metric::new(unit, Unit::Count, Basis::Sampled),
    };
    (metric, 1)
}

/// Keeps the weight that a picture's root has beyond the frames on it.
pub(crate) fn add_omitted(table: TableId, weight: u64, out: &mut Builder) {
    if weight > 0 {
        let sample = Sample::of(out.label_stack(OMITTED));
        out.sample(table, sample, &[weight]);
        let message = "part of the total is in no frame of the picture; it shows as `[omitted]`";
        out.lose_many(LossKind::Dropped, message, 1);
    }
}

/// If a frame with a count of 1 was wide enough to draw, then so was every frame.
pub(crate) fn note_narrow_frames(least_count: u64, out: &mut Builder) {
    if least_count > 1 {
        let text = "a flame graph leaves out narrow frames, whose weight then counts as their \
                    caller's own; the recording behind it has them all";
        out.note(Topic::Stacks, text);
    }
}

pub(crate) const ANOTHER_GRAPH: &str =
    "another graph or page follows the first, and was skipped: give each a file of its own";
