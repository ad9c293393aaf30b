//! The metric that a question is answered in, and its weights.

use jitlens_model::graph::CallGraph;
use jitlens_model::{
    Amount, Column, Error, Metric, Profile, Result, Sample, Samples, Source, StackId, Topic,
    Weights,
};

/// One metric of a profile, over all the tables that have it.
pub struct Measure<'a> {
    pub profile: &'a Profile,
    pub metric: &'a Metric,
    /// Like every raw weight, it is scaled by the metric's decimals: see [`Measure::amount`].
    pub total: u64,
    pub(crate) columns: Vec<(&'a Samples, &'a Weights)>,
}

impl<'a> Measure<'a> {
    /// The metric that the user picked, else the files' default.
    pub fn of(profile: &'a Profile) -> Result<Self> {
        Self::named(profile, profile.saved_metric.as_deref())
    }

    pub fn named(profile: &'a Profile, name: Option<&str>) -> Result<Self> {
        let metric = shared_metric(profile, name)?;
        let columns = profile.tables.values().filter_map(|table| {
            Some((table, table.weights.iter().find(|column| column.metric.adds_to(metric))?))
        });
        let columns: Vec<_> = columns.collect();
        let total = columns.iter().flat_map(|(_, column)| &column.values).sum();
        Ok(Self { profile, metric, total, columns })
    }

    pub fn amount(&self, weight: u64) -> Amount {
        self.columns.first().map_or(Amount::new(weight, 0), |(_, column)| column.amount(weight))
    }

    /// 0 if the total is 0.
    pub fn share(&self, weight: u64) -> f64 {
        weight as f64 / self.total.max(1) as f64
    }

    /// Each sample that has weight.
    pub fn samples(&self) -> impl Iterator<Item = (&'a Sample, u64)> {
        let rows = self
            .columns
            .iter()
            .flat_map(|(table, column)| table.rows.iter().zip(column.values.iter().copied()));
        rows.filter(|&(_, weight)| weight > 0)
    }

    /// The weight of the samples that end at each stack.
    pub fn self_by_stack(&self) -> Column<StackId, u64> {
        let mut weights = self.profile.stacks.map(|_| 0);
        for (sample, weight) in self.samples() {
            weights[sample.stack] += weight;
        }
        weights
    }

    /// The weight of the samples at or under each stack.
    pub fn total_by_stack(&self) -> Column<StackId, u64> {
        let mut weights = self.self_by_stack();
        for (id, stack) in self.profile.stacks.iter().rev() {
            if let Some(parent) = stack.parent {
                weights[parent] += weights[id];
            }
        }
        weights
    }

    /// Whether the stacks were estimated from a call graph.
    pub fn is_estimated(&self) -> bool {
        self.columns.iter().any(|(table, _)| table.graph.is_some())
    }

    /// The call graphs behind all the weight, unless a selection has made them stale.
    pub(crate) fn graphs(&self) -> Option<Vec<&'a CallGraph>> {
        let graph = |(table, _): &(&'a Samples, _)| {
            table.graph.as_ref().filter(|graph| !graph.totals.is_empty())
        };
        self.columns.iter().map(graph).collect()
    }

    /// The limits of any answer over these stacks.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.profile.notes_on(&[Topic::Stacks]);
        let has_weight = |metric: &&Metric| {
            Self::named(self.profile, Some(&metric.name)).is_ok_and(|m| m.total > 0)
        };
        if self.total == 0 {
            let others = names(self.profile.metrics().into_iter().filter(has_weight));
            let hint =
                if others.is_empty() { others } else { format!("; `--metric` can pick {others}") };
            notes.push(format!("every weight of `{}` is 0{hint}", self.metric.name));
        }
        notes
    }
}

fn names<'a>(metrics: impl IntoIterator<Item = &'a Metric>) -> String {
    metrics.into_iter().map(|metric| format!("`{}`", metric.name)).collect::<Vec<_>>().join(", ")
}

/// The metrics that every file with stacks has.
pub(crate) fn common_metrics(profile: &Profile) -> Vec<&Metric> {
    let is_in = |source: &Source, metric| {
        source.metrics.is_empty() || source.metrics.iter().any(|m| m.adds_to(metric))
    };
    profile
        .metrics()
        .into_iter()
        .filter(|metric| profile.sources.iter().all(|source| is_in(source, metric)))
        .collect()
}

/// Files add up only if each of them measures the same thing.
fn shared_metric<'a>(profile: &'a Profile, name: Option<&str>) -> Result<&'a Metric> {
    let pick = |source: &'a Source| match name {
        Some(name) => (source.metrics.iter().find(|metric| metric.name == name))
            .or_else(|| source.metrics.iter().find(|metric| metric.name.eq_ignore_ascii_case(name)))
            .ok_or_else(|| {
                Error::usage(format!("there is no metric `{name}`"))
                    .with_help(format!("it has {}", names(&source.metrics)))
                    .in_file(&source.path)
            }),
        None => Ok(&source.metrics[0]),
    };
    let mut sources = profile.sources.iter().filter(|source| !source.metrics.is_empty());
    let first = sources.next().ok_or_else(|| no_stacks(profile))?;
    let metric = pick(first)?;
    for source in sources {
        let other = pick(source)?;
        if !other.adds_to(metric) {
            let measures = |source: &Source, metric: &Metric| {
                format!(
                    "{} measures `{}` ({})",
                    source.path,
                    metric.name,
                    format!("{:?}", metric.unit).to_lowercase()
                )
            };
            let help = match common_metrics(profile).first() {
                Some(common) => {
                    format!("`--metric {}` picks a metric that all of them have", common.name)
                }
                None => "read them one at a time".to_owned(),
            };
            let message = format!(
                "these metrics cannot be added: {}, and {}",
                measures(first, metric),
                measures(source, other)
            );
            return Err(Error::usage(message).with_help(help));
        }
    }
    Ok(metric)
}

fn no_stacks(profile: &Profile) -> Error {
    let instead = match (profile.has_jit(), profile.series.is_empty()) {
        (true, _) => "`jitlens compiles` and `jitlens timeline` read it; ",
        (false, false) => "`jitlens warmup` reads it; ",
        (false, true) => "",
    };
    Error::missing(format!("{} has no stacks or samples", profile.describe_sources()))
        .with_help(format!("{instead}`jitlens record -- COMMAND` records a profile with stacks"))
}
