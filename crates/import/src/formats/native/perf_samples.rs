//! Puts perf's samples into tables, whether they come from its binary file or from its text.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::{
    Basis, Builder, Error, Metric, Nanos, Result, Sample, Samples, TableId, Topic, Unit, limits,
};

use super::perf_event;

/// The kernel's default for `perf_event_max_stack`.
pub(super) const DEPTH_LIMIT: usize = 127;

#[derive(Default)]
pub(super) struct PerfSamples {
    /// By the event as it is printed. The parts of one metric share a table.
    events: HashMap<Vec<u8>, EventTable>,
    metrics: HashMap<String, EventTable>,
    first_pid: Option<i64>,
    has_several_pids: bool,
    pub(super) count: u64,
    pub(super) at_depth_limit: u64,
}

#[derive(Clone, Copy)]
struct EventTable {
    id: TableId,
    metrics: usize,
}

impl PerfSamples {
    pub(super) fn add(
        &mut self,
        event: &[u8],
        period: Option<u64>,
        pid: Option<i64>,
        sample: Sample,
        out: &mut Builder,
    ) -> Result<()> {
        let table = self.table(event, period, out)?;
        out.sample(table.id, sample, &[period.unwrap_or(1), 1][..table.metrics]);
        if let Some(pid) = pid {
            self.has_several_pids |= *self.first_pid.get_or_insert(pid) != pid;
        }
        self.count += 1;
        Ok(())
    }

    /// Events are never added together. Only the first has `samples` beside it.
    fn table(
        &mut self,
        event: &[u8],
        period: Option<u64>,
        out: &mut Builder,
    ) -> Result<EventTable> {
        if let Some(&known) = self.events.get(event) {
            return Ok(known);
        }
        if self.events.len() == limits::METRICS {
            let message =
                format!("more than {} kinds of event, which is the limit", limits::METRICS);
            return Err(Error::limit(message).with_help("record fewer kinds of event"));
        }
        let name = match event {
            [] if period.is_some() => "period".to_owned(),
            [] => "samples".to_owned(),
            _ => perf_event::metric_name(&event.to_str_lossy()).into_owned(),
        };
        if let Some(&known) = self.metrics.get(&name) {
            self.events.insert(event.to_vec(), known);
            return Ok(known);
        }
        let is_clock = name.starts_with("cpu-clock") || name.starts_with("task-clock");
        let unit = if is_clock && period.is_some() { Unit::Nanoseconds } else { Unit::Count };
        let mut metrics = vec![Metric::new(&name, unit, Basis::Sampled)];
        if self.events.is_empty() && metrics[0] != Metric::samples() {
            metrics.push(Metric::samples());
        }
        let table = EventTable { metrics: metrics.len(), id: out.table(metrics) };
        self.events.insert(event.to_vec(), table);
        self.metrics.insert(name, table);
        Ok(table)
    }

    /// Makes the first sample time 0, and returns its old time.
    pub(super) fn finish(self, out: &mut Builder) -> Option<Nanos> {
        if let Some(pid) = self.first_pid
            && !self.has_several_pids
        {
            out.source().pid = pid.try_into().ok();
        }
        if self.at_depth_limit > 0 {
            let text = format!(
                "{} of {} stacks stop at perf's limit of {DEPTH_LIMIT} frames, and lack their \
                 roots; `sysctl kernel.perf_event_max_stack=1024` raises it",
                self.at_depth_limit, self.count
            );
            out.note(Topic::Stacks, text);
        }
        if self.metrics.len() > 1 {
            let name = |table: &Samples| format!("`{}`", table.weights[0].metric.name);
            let names = out.profile().tables.values().map(name).collect::<Vec<_>>().join(", ");
            let text = format!(
                "the file has the events {names}, which are never added; `--metric` picks one"
            );
            out.note(Topic::Stacks, text);
        }
        out.start_at_first_sample()
    }
}
