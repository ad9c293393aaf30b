//! Sorts the rows into series: one for each process, run and column of times.

use indexmap::IndexMap;
use jitlens_model::series::Series;
use jitlens_model::{Builder, Result, Topic};

use super::columns::Columns;
use super::number;
use crate::formats::timings::common::{Count, INVERTED};

/// The rows of one process.
#[derive(Default)]
struct Group {
    last_iteration: Option<f64>,
    /// For each time that the iterations started again, the values of each column.
    runs: Vec<Vec<Vec<f64>>>,
}

pub(super) struct Table {
    columns: Columns,
    /// How often the header has come again, as in files that were joined end to end.
    pub(super) run: usize,
    groups: IndexMap<(usize, String), Group, foldhash::fast::RandomState>,
    count: Count,
}

impl Table {
    pub(super) fn new(columns: Columns) -> Self {
        Self { columns, run: 0, groups: IndexMap::default(), count: Count::default() }
    }

    /// Returns false if the row, or a time in it, cannot be read.
    pub(super) fn add(&mut self, fields: &[&[u8]], width: usize) -> Result<bool> {
        let field = |index: usize| fields.get(index).copied().unwrap_or_default();
        let times: Vec<_> =
            self.columns.times.iter().map(|column| column.read(field(column.index))).collect();
        if fields.len() > width || times.iter().all(Option::is_none) {
            return Ok(false);
        }
        let group = self.groups.entry((self.run, self.columns.key(field))).or_default();
        let iteration = self.columns.counter.and_then(|index| number::plain(field(index)));
        let has_restarted =
            iteration.zip(group.last_iteration).is_some_and(|(now, last)| now < last);
        group.last_iteration = iteration;
        if group.runs.is_empty() || has_restarted {
            times.iter().try_for_each(|_| self.count.add_series())?;
            group.runs.push(vec![Vec::new(); times.len()]);
        }
        for (values, time) in group.runs.last_mut().into_iter().flatten().zip(&times) {
            values.extend(time);
            self.count.add_value()?;
        }
        // Columns side by side can differ in length.
        let mut cells = self.columns.times.iter().zip(&times);
        Ok(cells.all(|(column, time)| time.is_some() || field(column.index).is_empty()))
    }

    pub(super) fn write(self, out: &mut Builder) {
        let path = out.source().path.clone();
        for ((run, key), group) in self.groups {
            let has_runs = self.run > 0 || group.runs.len() > 1;
            for (number, columns) in (run + 1..).zip(group.runs) {
                for (values, column) in columns.into_iter().zip(&self.columns.times) {
                    let run = if has_runs { format!("run {number}") } else { String::new() };
                    let heading = if self.columns.times.len() > 1 { &column.heading } else { "" };
                    let parts: Vec<_> =
                        [&key, heading, &run].into_iter().filter(|part| !part.is_empty()).collect();
                    let name = if parts.is_empty() { path.clone() } else { parts.join(", ") };
                    out.series(Series {
                        name,
                        unit: column.unit.clone(),
                        values,
                        are_durations: !column.is_rate,
                    });
                }
            }
        }
        if self.columns.times.iter().any(|column| column.is_rate) {
            out.note(Topic::Series, INVERTED);
        }
    }
}
