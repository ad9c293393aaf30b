//! The VM's other lines that bear on the JIT: GC pauses and the state of the code cache.

use bstr::ByteSlice;
use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Builder, Nanos};

use crate::scan::lines::{first_word, last_word};
use crate::scan::numbers::{integer, nanos};

#[derive(Default)]
pub(super) struct Messages {
    /// Bytes used and reserved in the parts of a segmented code cache that have been listed so
    /// far.
    heaps: (u64, u64),
}

impl Messages {
    /// Returns whether the line was one of them.
    pub(super) fn read(&mut self, text: &[u8], now: Option<Nanos>, out: &mut Builder) -> bool {
        let text = text.trim_ascii();
        if let Some((name, took)) = pause(text).or_else(|| old_pause(text)) {
            // `-Xlog` writes the line as the pause ends. JDK 8 may put its start before it.
            let start =
                text.split_once_str(": [").and_then(|(stamp, _)| nanos(last_word(stamp).1, 9));
            let time = start.or(now.map(|end| (end - took).max(0)));
            let name = Some(out.text_lossy(name));
            out.event(JitEvent::new(time, None, JitKind::GcPause { took, name }));
        } else if text.ends_with(b" is full. Compiler has been disabled.") {
            // The VM says it twice: in its log, and as a warning.
            if !out
                .profile()
                .jit
                .iter()
                .rev()
                .take(8)
                .any(|event| event.kind == JitKind::CodeCacheFull)
            {
                out.event(JitEvent::new(now, None, JitKind::CodeCacheFull));
            }
        } else if let Some((mut used, mut size)) = cache_use(text) {
            if text.starts_with(b"CodeHeap") {
                self.heaps = (self.heaps.0.saturating_add(used), self.heaps.1.saturating_add(size));
                // This part is listed last.
                if !text.contains_str("'non-nmethods'") {
                    return true;
                }
                (used, size) = std::mem::take(&mut self.heaps);
            }
            out.event(JitEvent::new(
                now,
                None,
                JitKind::CodeCacheUse { used, capacity: Some(size) },
            ));
        } else {
            return false;
        }
        true
    }
}

/// `GC(0) Pause Young (Normal) (G1 Evacuation Pause) 17M->1M(384M) 11.245ms`. ZGC puts `Y:` before
/// `Pause`.
fn pause(text: &[u8]) -> Option<(&[u8], Nanos)> {
    let (_, mut rest) = first_word(text.strip_prefix(b"GC(")?);
    if let ([_, b':'], after) = first_word(rest) {
        rest = after;
    }
    let (what, took) = last_word(rest.strip_prefix(b"Pause ")?);
    let end =
        what.iter().position(|&byte| byte == b'(' || byte.is_ascii_digit()).unwrap_or(what.len());
    Some((what[..end].trim_ascii(), nanos(took.strip_suffix(b"ms")?, 6)?))
}

/// JDK 8's `[Full GC (Ergonomics)  1024K->512K(4096K), 0.0123 secs]`. A concurrent phase is no
/// pause.
fn old_pause(text: &[u8]) -> Option<(&[u8], Nanos)> {
    let text = text.split_once_str(" [Times: ").map_or(text, |(before, _)| before);
    let took = nanos(last_word(text.strip_suffix(b" secs]")?).1, 9)?;
    let name = if text.contains_str("[Full GC ") { "Full" } else { "GC" };
    (name == "Full" || text.contains_str("[GC ") && !text.contains_str("concurrent-"))
        .then_some((name.as_bytes(), took))
}

/// `CodeCache: size=2496Kb used=2481Kb …`, or the same for one `CodeHeap`.
fn cache_use(text: &[u8]) -> Option<(u64, u64)> {
    let bytes =
        |key: &str| integer(text.split_once_str(key)?.1.split_once_str("Kb")?.0)?.checked_mul(1024);
    (text.starts_with(b"CodeCache:") || text.starts_with(b"CodeHeap '"))
        .then(|| bytes(" used=").zip(bytes(" size=")))?
}
