//! How full the code cache was. The log gives only the free space, so its size has to be found.

use bstr::ByteSlice;
use jitlens_model::jit::{JitEvent, JitKind};
use jitlens_model::{Builder, Nanos};
use jitlens_vm::hotspot;

use crate::scan::lines::first_word;
use crate::scan::numbers::integer;

#[derive(Default)]
pub(super) struct CodeCache {
    /// The size that the VM's arguments ask for.
    pub(super) size: Option<u64>,
    /// When it had how many bytes free.
    readings: Vec<(Option<Nanos>, u64)>,
}

impl CodeCache {
    pub(super) fn add_reading(&mut self, time: Option<Nanos>, free: Option<u64>) {
        if let Some(free) = free {
            self.readings.push((time, free));
        }
    }

    /// Adds an event for each reading, if the size is known.
    pub(super) fn write(&self, out: &mut Builder) {
        let Some(most_free) = self.readings.iter().map(|&(_, free)| free).max() else { return };
        let size = self.size.or_else(|| hotspot::default_code_cache_size(most_free));
        let Some(size) = size.filter(|&size| size >= most_free) else { return };
        for &(time, free) in &self.readings {
            let kind = JitKind::CodeCacheUse { used: size - free, capacity: Some(size) };
            out.event(JitEvent::new(time, None, kind));
        }
    }
}

/// The last `-XX:ReservedCodeCacheSize=` among the VM's arguments, in bytes.
pub(super) fn size_in_arguments(arguments: &[u8]) -> Option<u64> {
    let (_, rest) = arguments.rsplit_once_str("-XX:ReservedCodeCacheSize=")?;
    let (value, _) = first_word(rest);
    let (suffix, digits) = value.split_last()?;
    let unit = match suffix.to_ascii_lowercase() {
        b'k' => 1 << 10,
        b'm' => 1 << 20,
        b'g' => 1 << 30,
        _ => return integer(value),
    };
    integer(digits)?.checked_mul(unit)
}
