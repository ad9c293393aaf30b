//! The groups in brackets that `-Xlog` puts before a line. The user picks them, but their order is
//! fixed.

use bstr::ByteSlice;
use jitlens_model::{Builder, Nanos};

use crate::scan::numbers::{integer, integer_as, nanos};

const SECOND: Nanos = 1_000_000_000;

#[derive(Default)]
pub(crate) struct Decorators {
    uptime: Option<Nanos>,
    /// Since 1970.
    epoch: Option<Nanos>,
    /// Uptime or the system's steady clock: only its size tells.
    nanos: Option<Nanos>,
    /// A process id comes before a thread id. One alone could be either.
    first_id: Option<u64>,
    has_second_id: bool,
}

impl Decorators {
    /// The decorators, if the line has any of `-Xlog`'s, and the rest of the line.
    pub(crate) fn split(line: &[u8]) -> (Option<Self>, &[u8]) {
        let mut rest = line.trim_ascii_start();
        if !rest.starts_with(b"[") {
            return (None, line);
        }
        let mut found = Self::default();
        let mut has_level_or_tags = false;
        while let Some(inside) = rest.strip_prefix(b"[")
            && let Some((group, after)) = inside.split_once_str("]")
        {
            let group = group.trim_ascii();
            found.add(group);
            has_level_or_tags |= is_level_or_tags(group);
            rest = after;
        }
        let has_time = found.uptime.or(found.epoch).or(found.nanos).is_some();
        let is_xlog = has_level_or_tags || has_time || found.first_id.is_some();
        (if is_xlog { Some(found) } else { None }, rest)
    }

    fn add(&mut self, group: &[u8]) {
        /// No VM has run for three years, and no wall clock reads less.
        const MOST_UPTIME: Nanos = 100_000_000 * SECOND;
        let time = |unit: &str, power| nanos(group.strip_suffix(unit.as_bytes())?, power);
        match time("ms", 6).or_else(|| time("s", 9)) {
            Some(time) if time < MOST_UPTIME => self.uptime = self.uptime.or(Some(time)),
            clock => self.epoch = clock.or_else(|| date(group)).or(self.epoch),
        }
        self.nanos = time("ns", 0).or(self.nanos);
        if let Some(id) = integer(group) {
            self.has_second_id = self.first_id.is_some();
            self.first_id.get_or_insert(id);
        }
    }
}

fn is_level_or_tags(group: &[u8]) -> bool {
    const LEVELS: [&[u8]; 5] = [b"trace", b"debug", b"info", b"warning", b"error"];
    LEVELS.contains(&group) || group.starts_with(b"jit,") || group.starts_with(b"gc")
}

/// Turns the decorators' readings into time since the log's zero.
#[derive(Default)]
pub(crate) struct Clock {
    /// The first reading of a clock that did not start with the VM.
    zero: Option<Nanos>,
}

impl Clock {
    pub(crate) fn read(&mut self, decorators: &Decorators, out: &mut Builder) -> Option<Nanos> {
        const MOST_FIRST_UPTIME: Nanos = 60 * SECOND;
        if let Some(pid) = decorators.first_id
            && decorators.has_second_id
        {
            out.source().pid.get_or_insert(pid);
        }
        let has_uptime = out.source().uptime_at_zero.is_some();
        let nanos = decorators
            .nanos
            .filter(|&nanos| has_uptime || self.zero.is_none() && nanos < MOST_FIRST_UPTIME);
        let time = match decorators.uptime.or(nanos) {
            Some(uptime) => {
                self.is_uptime(out);
                uptime
            }
            // The lines that give uptime set the clock.
            None if has_uptime => return None,
            None => {
                let reading = decorators.epoch.or(decorators.nanos)?;
                reading.saturating_sub(*self.zero.get_or_insert(reading)).max(0)
            }
        };
        if let Some(epoch) = decorators.epoch {
            out.source().epoch_at_zero.get_or_insert(epoch.saturating_sub(time));
        }
        Some(time)
    }

    /// Records that times count from the VM's start.
    pub(crate) fn is_uptime(&self, out: &mut Builder) {
        out.source().uptime_at_zero = Some(0);
    }
}

/// `2026-03-03T08:00:21.727+0100`, since 1970.
fn date(text: &[u8]) -> Option<Nanos> {
    if text.len() != 28 || text[10] != b'T' {
        return None;
    }
    let field = |start: usize, length: usize| integer_as::<i64>(&text[start..start + length]);
    let (year, month, day) = (field(0, 4)?, field(5, 2)?, field(8, 2)?);
    // Years start in March here, which puts a leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days =
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469;
    let zone = (field(24, 2)? * 60 + field(26, 2)?) * if text[23] == b'-' { -1 } else { 1 };
    let minutes = (days * 24 + field(11, 2)?) * 60 + field(14, 2)? - zone;
    ((minutes * 60 + field(17, 2)?) * 1000 + field(20, 3)?).checked_mul(1_000_000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_count_from_1970_in_utc() {
        assert_eq!(date(b"1970-01-02T01:00:00.500+0100"), Some(86_400 * SECOND + SECOND / 2));
        assert_eq!(date(b"2024-03-01T00:00:00.000+0000"), Some(1_709_251_200 * SECOND));
    }
}
