//! The builder's tables of samples: merging rows, and keeping their sums exact.

use crate::graph::CallGraph;
use crate::store::column::Id;
use crate::{
    Builder, Error, Metric, Nanos, Profile, Sample, Samples, TableId, Topic, Weights, limits,
};

const SECOND: Nanos = 1_000_000_000;

fn overflow(metric: &Metric) -> Error {
    Error::limit(format!(
        "the weights of `{}` overflow: they add up to more than 2^64",
        metric.name
    ))
    .with_help("check the file for a damaged number, or scale its weights down")
}

impl Builder {
    /// Starts a table for one kind of event. The first metric of the first table is the file's
    /// default.
    pub fn table(&mut self, metrics: impl IntoIterator<Item = Metric>) -> TableId {
        let weights = metrics
            .into_iter()
            .map(|metric| Weights { metric, decimals: 0, values: Vec::new() })
            .collect();
        self.rows.push(Default::default());
        self.profile.tables.push(Samples { rows: Vec::new(), weights, graph: None })
    }

    pub fn set_default_metric(&mut self, name: &str) {
        self.default_metric = Some(name.to_owned());
    }

    /// For a table of one metric, whose meaning only the end of its file tells.
    pub fn rename_metric(&mut self, table: TableId, name: &str) {
        name.clone_into(&mut self.profile.tables[table].weights[0].metric.name);
    }

    /// Marks a table's stacks as estimated from this graph.
    pub fn set_graph(&mut self, table: TableId, graph: CallGraph) {
        self.profile.tables[table].graph = Some(graph);
    }

    /// Adds a sample, with one weight for each of the table's metrics. Samples without a time merge
    /// as they arrive, so memory follows the distinct stacks.
    pub fn sample(&mut self, table: TableId, mut sample: Sample, weights: &[u64]) {
        if let Some(time) = &mut sample.time {
            self.timed_samples += 1;
            if self.timed_samples <= limits::TIMED_SAMPLES {
                return self.push_row(table, sample, weights);
            }
            *time -= *time % SECOND;
            if self.timed_samples == limits::TIMED_SAMPLES + 1 {
                let limit = limits::TIMED_SAMPLES;
                self.note(
                    Topic::Stacks,
                    format!("samples after the first {limit} keep their time only to the second"),
                );
            }
        }
        let samples = &mut self.profile.tables[table];
        let row = self.rows[table].intern_among(&mut samples.rows, sample).index();
        for (column, &weight) in samples.weights.iter_mut().zip(weights) {
            column.values.resize(samples.rows.len(), 0);
            match column.values[row].checked_add(weight) {
                Some(sum) => column.values[row] = sum,
                None => self.refusal = Some(overflow(&column.metric)),
            }
        }
    }

    fn push_row(&mut self, table: TableId, sample: Sample, weights: &[u64]) {
        let samples = &mut self.profile.tables[table];
        assert_eq!(samples.weights.len(), weights.len(), "a sample has one weight for each metric");
        samples.rows.push(sample);
        for (column, &weight) in samples.weights.iter_mut().zip(weights) {
            column.values.push(weight);
        }
    }

    /// Scales a weight that has `decimals` places to suit a table's column, widening the column if
    /// it has fewer.
    pub fn scaled(&mut self, table: TableId, column: usize, weight: u64, decimals: u8) -> u64 {
        let column = &mut self.profile.tables[table].weights[column];
        let scaled = widen(column, decimals)
            .and_then(|()| weight.checked_mul(ten_to(column.decimals - decimals)));
        scaled.unwrap_or_else(|| {
            self.refusal = Some(overflow(&column.metric));
            0
        })
    }

    /// Gives each metric one scale in all tables, checks that its sum fits, and lists a new
    /// source's metrics.
    pub(super) fn align_metrics(&mut self) {
        let Some(mut scales) = scales(&self.profile) else {
            let message = format!("more than {} metrics, which is the limit", limits::METRICS);
            self.refusal = Some(Error::limit(message).with_help("record fewer kinds of event"));
            return;
        };
        for column in self.profile.tables.values_mut().flat_map(|table| &mut table.weights) {
            let scale = scales.iter_mut().find(|scale| scale.metric.adds_to(&column.metric));
            let scale = scale.expect("every metric has a scale");
            if scale.apply(column).is_none() {
                self.refusal = Some(overflow(&scale.metric));
            }
        }
        if let [source] = self.profile.sources.as_mut_slice()
            && source.metrics.is_empty()
        {
            source.metrics = scales.into_iter().map(|scale| scale.metric).collect();
            source.metrics.sort_by_key(|metric| Some(&metric.name) != self.default_metric.as_ref());
        }
    }
}

/// What all columns of one metric have in common.
struct Scale {
    metric: Metric,
    /// The most that any of them has.
    decimals: u8,
    /// Of those that have been brought to the scale.
    sum: u64,
}

impl Scale {
    /// `None` if a value or the sum overflows.
    fn apply(&mut self, column: &mut Weights) -> Option<()> {
        widen(column, self.decimals)?;
        for &value in &column.values {
            self.sum = self.sum.checked_add(value)?;
        }
        Some(())
    }
}

/// One for each metric, or `None` if there are too many.
fn scales(profile: &Profile) -> Option<Vec<Scale>> {
    let mut scales: Vec<Scale> = Vec::new();
    for column in profile.tables.values().flat_map(|table| &table.weights) {
        match scales.iter_mut().find(|scale| scale.metric.adds_to(&column.metric)) {
            Some(scale) => scale.decimals = scale.decimals.max(column.decimals),
            None => scales.push(Scale {
                metric: column.metric.clone(),
                decimals: column.decimals,
                sum: 0,
            }),
        }
        if scales.len() > limits::METRICS {
            return None;
        }
    }
    Some(scales)
}

fn ten_to(power: u8) -> u64 {
    10u64.pow(power.into())
}

/// `None` if a value overflows.
fn widen(column: &mut Weights, decimals: u8) -> Option<()> {
    if decimals > column.decimals {
        let factor = ten_to(decimals - column.decimals);
        column.decimals = decimals;
        for value in &mut column.values {
            *value = value.checked_mul(factor)?;
        }
    }
    Some(())
}
