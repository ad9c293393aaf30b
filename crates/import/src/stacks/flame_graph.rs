//! What flame graphs have in common, whether they are SVG or HTML.

use jitlens_model::{Basis, Builder, Error, LossKind, Metric, Sample, TableId, Topic, Unit};

use crate::scan::numbers::weight_overflow;

/// Stands for frames that have weight in a picture but are not in it.
pub(crate) const OMITTED: &str = "[omitted]";

pub(crate) const DIFFERENTIAL: &str =
    "this is a differential flame graph; only its second profile can be read from it";

/// The text from the first line that starts with a tag, if only a few lines stand above it.
pub(crate) fn from_first_tag(head: &[u8]) -> Option<&[u8]> {
    let line_starts = memchr::memchr_iter(b'\n', &head[..head.len().min(2048)]).map(|end| end + 1);
    let opens_tag = |text: &&[u8]| text.starts_with(b"<");
    [0].into_iter()
        .chain(line_starts)
        .take(20)
        .map(|start| head[start..].trim_ascii_start())
        .find(opens_tag)
}

pub(crate) fn overflow() -> Error {
    weight_overflow("draw the graph again with smaller weights")
}

/// The metric that a picture's unit stands for, and what its counts are multiplied by.
pub(crate) fn metric_of(unit: &str) -> (Metric, u64) {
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
pub(crate) fn add_omitted(table: TableId, weight: u64, out: &mut Builder) {
    if weight > 0 {
        let sample = Sample::of(out.label_stack(OMITTED));
        out.sample(table, sample, &[weight]);
        out.lose_many(
            LossKind::Dropped,
            "part of the total is in no frame of the picture; it shows as `[omitted]`",
            1,
        );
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
