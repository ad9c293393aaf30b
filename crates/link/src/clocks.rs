//! Puts files on one clock where they tell when they began, and says which share one.
//!
//! A file counts time from its own zero. It may say how long the VM had been up at that moment, or
//! what the date was. Two files that say the same thing about themselves can be aligned, unless
//! they are known to be of different processes.

use jitlens_model::{Builder, Nanos, Source};

/// Aligns newcomers with the sources joined so far, and returns how far their times must move.
/// Nothing ever moves before time 0: if they began earlier, the times so far move instead.
pub(crate) fn align(joined: &mut Builder, newcomers: &mut [Source]) -> Nanos {
    let Some(first) = newcomers.first() else { return 0 };
    let offset = joined.profile().sources.iter().find_map(|known| offset(first, known));
    match offset.unwrap_or(0) {
        later @ 0.. => {
            move_zeros_back(newcomers, later);
            later
        }
        earlier => {
            joined.shift_times(earlier.saturating_neg());
            move_zeros_back(joined.sources_mut(), earlier.saturating_neg());
            0
        }
    }
}

/// How much later one source's zero is than another's, if they tell.
fn offset(source: &Source, other: &Source) -> Option<Nanos> {
    if are_other_processes(source, other) {
        return None;
    }
    if let (Some(uptime), Some(other_uptime)) = (source.uptime_at_zero, other.uptime_at_zero) {
        return Some(uptime.saturating_sub(other_uptime));
    }
    Some(source.epoch_at_zero?.saturating_sub(other.epoch_at_zero?))
}

fn are_other_processes(a: &Source, b: &Source) -> bool {
    a.pid.is_some() && b.pid.is_some() && a.pid != b.pid
}

fn move_zeros_back(sources: &mut [Source], by: Nanos) {
    for source in sources {
        source.uptime_at_zero = source.uptime_at_zero.map(|zero| zero.saturating_sub(by));
        source.epoch_at_zero = source.epoch_at_zero.map(|zero| zero.saturating_sub(by));
    }
}

/// Gives each source the number of its clock. Aligned sources have the same zero by now.
pub(crate) fn number(sources: &mut [Source]) {
    // The sources of each clock that others can join.
    let mut clocks: Vec<Vec<usize>> = Vec::new();
    for index in 0..sources.len() {
        let source = &sources[index];
        let mut clock = index;
        if source.uptime_at_zero.is_some() || source.epoch_at_zero.is_some() {
            match clocks.iter_mut().find(|members| fits(source, members, sources)) {
                Some(members) => {
                    members.push(index);
                    clock = members[0];
                }
                None => clocks.push(vec![index]),
            }
        }
        sources[index].link.clock = clock;
    }
}

fn fits(source: &Source, members: &[usize], sources: &[Source]) -> bool {
    members.iter().any(|&member| has_same_zero(source, &sources[member]))
        && !members.iter().any(|&member| are_other_processes(source, &sources[member]))
}

fn has_same_zero(a: &Source, b: &Source) -> bool {
    a.uptime_at_zero.is_some() && a.uptime_at_zero == b.uptime_at_zero
        || a.epoch_at_zero.is_some() && a.epoch_at_zero == b.epoch_at_zero
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clocks(files: &[(Option<u64>, Option<Nanos>)]) -> Vec<usize> {
        let source = |&(pid, uptime_at_zero)| Source { pid, uptime_at_zero, ..Source::default() };
        let mut sources: Vec<_> = files.iter().map(source).collect();
        number(&mut sources);
        sources.iter().map(|source| source.link.clock).collect()
    }

    #[test]
    fn a_log_with_no_pid_does_not_join_the_clocks_of_two_processes() {
        assert_eq!(clocks(&[(Some(7), Some(0)), (None, Some(0)), (Some(8), Some(0))]), [0, 0, 2]);
    }

    #[test]
    fn a_file_that_does_not_say_when_it_began_has_its_own_clock() {
        assert_eq!(clocks(&[(Some(7), None), (Some(7), None)]), [0, 1]);
    }
}
