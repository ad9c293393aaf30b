//! The metric that a question is answered in, and its weights.

use std::sync::{Arc, OnceLock};

use jitlens_model::graph::CallGraph;
use jitlens_model::runtime::metrics;
use jitlens_model::{
    Amount, Basis, Column, Error, Metric, Profile, Result, Sample, Samples, Source, StackId,
    TableId, Topic, Unit, Weights,
};

use super::walk::with_callees;

/// One metric of a profile, over all the tables that have it.
pub struct Measure {
    profile: Arc<Profile>,
    pub metric: Metric,
    /// Like every raw weight, it is scaled by the metric's decimals: see [`Measure::amount`].
    pub total: u64,
    /// Each table that has the metric, and which of its columns that is.
    columns: Vec<(TableId, usize)>,
    self_by_stack: OnceLock<Column<StackId, u64>>,
    total_by_stack: OnceLock<Column<StackId, u64>>,
}

impl Measure {
    /// The metric of this name, else the files' default.
    pub(crate) fn new(profile: &Arc<Profile>, name: Option<&str>) -> Result<Self> {
        let metric = shared_metric(profile, name)?.clone();
        let mut columns = Vec::new();
        let mut total = 0;
        for (id, table) in profile.tables.iter() {
            if let Some(index) = table.weights.iter().position(|it| it.metric.adds_to(&metric)) {
                columns.push((id, index));
                total += table.weights[index].values.iter().sum::<u64>();
            }
        }
        Ok(Self {
            profile: Arc::clone(profile),
            metric,
            total,
            columns,
            self_by_stack: OnceLock::new(),
            total_by_stack: OnceLock::new(),
        })
    }

    /// Another metric of the same profile.
    pub fn sibling(&self, name: &str) -> Result<Self> {
        Self::new(&self.profile, Some(name))
    }

    /// The counts of calls, if the profile has them beside this metric.
    pub fn calls(&self) -> Option<Self> {
        let calls = self.sibling(metrics::CALLS).ok()?;
        let are_counts = calls.metric.basis == Basis::Exact && calls.decimals() == 0;
        (are_counts && calls.metric != self.metric).then_some(calls)
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = (&Samples, &Weights)> {
        let tables = &self.profile.tables;
        self.columns.iter().map(|&(table, index)| (&tables[table], &tables[table].weights[index]))
    }

    /// How many decimal places the raw weights have.
    pub(crate) fn decimals(&self) -> u8 {
        self.columns().next().map_or(0, |(_, column)| column.decimals)
    }

    pub fn amount(&self, weight: u64) -> Amount {
        Amount::new(weight, self.decimals())
    }

    /// 0 if the total is 0.
    pub fn share(&self, weight: u64) -> f64 {
        weight as f64 / self.total.max(1) as f64
    }

    /// Each sample that has weight.
    pub fn samples(&self) -> impl Iterator<Item = (&Sample, u64)> {
        self.columns()
            .flat_map(|(table, column)| table.rows.iter().zip(column.values.iter().copied()))
            .filter(|&(_, weight)| weight > 0)
    }

    /// The weight of the samples that meet a condition.
    pub fn weight_where(&self, condition: impl Fn(&Sample) -> bool) -> u64 {
        self.samples().filter(|(sample, _)| condition(sample)).map(|(_, weight)| weight).sum()
    }

    /// The weight of the samples that end at each stack.
    pub fn self_by_stack(&self) -> &Column<StackId, u64> {
        self.self_by_stack.get_or_init(|| self.sum_by_stack())
    }

    /// The weight of the samples at or under each stack.
    pub fn total_by_stack(&self) -> &Column<StackId, u64> {
        self.total_by_stack.get_or_init(|| with_callees(&self.profile, self.sum_by_stack()))
    }

    fn sum_by_stack(&self) -> Column<StackId, u64> {
        let mut weights = self.profile.stacks.map(|_| 0);
        for (sample, weight) in self.samples() {
            weights[sample.stack] += weight;
        }
        weights
    }

    /// Whether the stacks were estimated from a call graph.
    pub fn is_estimated(&self) -> bool {
        self.columns().any(|(table, _)| table.graph.is_some())
    }

    /// The call graphs behind all the weight, unless a selection has made them stale.
    pub(crate) fn graphs(&self) -> Option<Vec<&CallGraph>> {
        let mut graphs = Vec::new();
        for (table, _) in self.columns() {
            graphs.push(table.graph.as_ref().filter(|graph| !graph.totals.is_empty())?);
        }
        Some(graphs)
    }

    /// The limits of any answer over these stacks.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.profile.notes_on(&[Topic::Stacks]);
        if self.total == 0 {
            let mut note = format!("every weight of `{}` is 0", self.metric.name);
            let mut others = self.profile.metrics();
            others.retain(|other| self.sibling(&other.name).is_ok_and(|other| other.total > 0));
            if !others.is_empty() {
                note += &format!("; `--metric` can pick {}", names(others));
            }
            notes.push(note);
        }
        notes
    }
}

fn names<'a>(metrics: impl IntoIterator<Item = &'a Metric>) -> String {
    metrics.into_iter().map(|metric| format!("`{}`", metric.name)).collect::<Vec<_>>().join(", ")
}

/// The metrics that every file with stacks has.
pub(crate) fn common_metrics(profile: &Profile) -> Vec<&Metric> {
    let mut metrics = profile.metrics();
    for source in profile.sources.iter().filter(|it| it.has_stacks() && !is_supplement(it)) {
        metrics.retain(|metric| source.metrics.iter().any(|own| own.adds_to(metric)));
    }
    metrics
}

/// Whether a file of a recording only adds what was allocated to its process's samples of time.
fn is_supplement(source: &Source) -> bool {
    source.link.is_in_manifest && source.metrics.iter().all(|metric| metric.unit == Unit::Bytes)
}

/// Files add up only if each of them measures the same thing.
fn shared_metric<'a>(profile: &'a Profile, name: Option<&str>) -> Result<&'a Metric> {
    let supplements = profile.sources.iter().filter(|source| is_supplement(source));
    let mut added = supplements.flat_map(|source| &source.metrics);
    if let Some(metric) = added.find(|metric| Some(metric.name.as_str()) == name) {
        return Ok(metric);
    }
    let mut sources = profile.sources.iter().filter(|it| it.has_stacks() && !is_supplement(it));
    let first = sources.next().ok_or_else(|| no_stacks(profile))?;
    let metric = metric_of(first, name)?;
    for source in sources {
        let other = metric_of(source, name)?;
        if other.adds_to(metric) {
            continue;
        }
        let help = match common_metrics(profile).first() {
            Some(common) => {
                format!("`--metric {}` picks a metric that all of them have", common.name)
            }
            None => "read them one at a time".to_owned(),
        };
        let (one, other) = (describe(first, metric), describe(source, other));
        let message = format!("these metrics cannot be added: {one}, and {other}");
        return Err(Error::usage(message).with_help(help));
    }
    Ok(metric)
}

fn metric_of<'a>(source: &'a Source, name: Option<&str>) -> Result<&'a Metric> {
    let Some(name) = name else { return Ok(&source.metrics[0]) };
    let exact = source.metrics.iter().find(|metric| metric.name == name);
    let in_any_case = source.metrics.iter().find(|metric| metric.name.eq_ignore_ascii_case(name));
    exact.or(in_any_case).ok_or_else(|| {
        Error::usage(format!("there is no metric `{name}`"))
            .with_help(format!("it has {}", names(&source.metrics)))
            .in_file(&source.path)
    })
}

fn describe(source: &Source, metric: &Metric) -> String {
    let unit = format!("{:?}", metric.unit).to_lowercase();
    format!("{} measures `{}` ({unit})", source.path, metric.name)
}

fn no_stacks(profile: &Profile) -> Error {
    let instead = if profile.has_jit() {
        "`jitlens compiles` and `jitlens timeline` read it; "
    } else if !profile.series.is_empty() {
        "`jitlens warmup` reads it; "
    } else {
        ""
    };
    Error::missing(format!("{} has no stacks or samples", profile.describe_sources()))
        .with_help(format!("{instead}`jitlens record -- COMMAND` records a profile with stacks"))
}
