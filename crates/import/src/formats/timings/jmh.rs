//! The results of JMH, from `-rf json`.
//!
//! ```text
//! [{"benchmark": "demo.Cart.total", "mode": "avgt", "warmupIterations": 0,
//!   "primaryMetric": {"scoreUnit": "ns/op", "rawData": [[41.2, 12.9, 12.8], [40.7, 13.1, 12.8]]}}]
//! ```
//!
//! Each list is a fork. Throughput is better when higher, so it is inverted. Mode `sample` has a
//! histogram for each iteration in place of a score. JMH's own warm-up iterations are not in the
//! file.

use jitlens_model::series::Series;
use jitlens_model::{Builder, Error, LossKind, Result, Topic};

use super::common::{Count, INVERTED, per_operation};
use crate::scan::json::{Json, Kind, has_path};
use crate::{Confidence, Importer, Input};

const RUN: &str = "run JMH with `-wi 0 -i 500 -r 100ms -rf json`";

pub(crate) struct Jmh;

impl Importer for Jmh {
    fn name(&self) -> &'static str {
        "jmh"
    }

    fn title(&self) -> &'static str {
        "JMH results"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        Confidence::Certain.when(has_path(head, &["primaryMetric"]))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut json = Json::new(input)?;
        let mut count = Count::default();
        let outcome = match json.peek()? {
            Kind::Array => json.each_item(|json| add_benchmark(json, &mut count, out)),
            _ => add_benchmark(&mut json, &mut count, out),
        };
        let has_data = !out.profile().series.is_empty();
        json.finish(outcome, has_data, out)?;
        if has_data {
            Ok(())
        } else {
            Err(Error::invalid("these JMH results have no iterations").with_help(RUN))
        }
    }
}

/// Keeps what came before an error.
fn add_benchmark(json: &mut Json<'_>, count: &mut Count, out: &mut Builder) -> Result<()> {
    let mut benchmark = Benchmark::default();
    let outcome = benchmark.read(json, count);
    benchmark.write(out);
    outcome
}

#[derive(Default)]
struct Benchmark {
    name: String,
    mode: String,
    parameters: Vec<String>,
    unit: Option<String>,
    warmup_iterations: u64,
    /// `None` is a score that is not a number.
    forks: Vec<Vec<Option<f64>>>,
}

impl Benchmark {
    fn read(&mut self, json: &mut Json<'_>, count: &mut Count) -> Result<()> {
        let is_object = json.object()?;
        while is_object && let Some(key) = json.key()? {
            match key {
                b"benchmark" => json.string_into(&mut self.name)?,
                b"mode" => json.string_into(&mut self.mode)?,
                b"warmupIterations" => self.warmup_iterations = json.unsigned()?.unwrap_or(0),
                b"params" => self.read_parameters(json)?,
                b"primaryMetric" => self.read_metric(json, count)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn read_parameters(&mut self, json: &mut Json<'_>) -> Result<()> {
        let is_object = json.object()?;
        while is_object && let Some(key) = json.key()? {
            let name = String::from_utf8_lossy(key).into_owned();
            let value = String::from_utf8_lossy(json.scalar()?.unwrap_or_default());
            self.parameters.push(format!("{name}={value}"));
        }
        Ok(())
    }

    fn read_metric(&mut self, json: &mut Json<'_>, count: &mut Count) -> Result<()> {
        let is_object = json.object()?;
        while is_object && let Some(key) = json.key()? {
            let score = match key {
                b"rawData" => |json: &mut Json<'_>| json.float(),
                b"rawDataHistogram" => mean_of_histogram,
                b"scoreUnit" => {
                    self.unit = json.string()?.map(str::to_owned);
                    continue;
                }
                _ => continue,
            };
            json.each_item(|json| {
                count.add_series()?;
                let mut fork = Vec::new();
                let outcome = json.each_item(|json| {
                    fork.push(score(json)?);
                    count.add_value()
                });
                self.forks.push(fork);
                outcome
            })?;
        }
        Ok(())
    }

    fn write(self, out: &mut Builder) {
        /// Every fork repeats the name.
        const LONGEST_NAME: usize = 500;
        let is_throughput =
            self.mode == "thrpt" || self.unit.as_ref().is_some_and(|unit| unit.starts_with("ops/"));
        let unit =
            if is_throughput { self.unit.as_deref().and_then(per_operation) } else { self.unit };
        let unit = unit.filter(|unit| unit.len() < LONGEST_NAME);
        let words = [vec![self.name], self.parameters, vec![self.mode]].concat().join(" ");
        let name: String = words.trim().chars().take(LONGEST_NAME).collect();
        for (number, fork) in (1..).zip(&self.forks).filter(|(_, fork)| !fork.is_empty()) {
            let times =
                fork.iter().flatten().map(|&score| if is_throughput { 1.0 / score } else { score });
            let values: Vec<_> = times.filter(|time| time.is_finite() && *time >= 0.0).collect();
            let skipped = (fork.len() - values.len()) as u64;
            out.lose_many(LossKind::Malformed, "skipped an iteration that has no score", skipped);
            let (name, unit) = (format!("{name}, fork {number}"), unit.clone());
            out.series(Series { name, unit, values, are_durations: false });
        }
        if is_throughput {
            out.note(Topic::Series, INVERTED);
        }
        if self.warmup_iterations > 0 {
            let text = format!(
                "JMH leaves its warm-up iterations out of the file, so this covers only what came \
                 after; {RUN}"
            );
            out.note(Topic::Series, text);
        }
    }
}

/// `[[VALUE, COUNT], …]`.
fn mean_of_histogram(json: &mut Json<'_>) -> Result<Option<f64>> {
    let (mut sum, mut samples) = (0.0, 0.0);
    json.each_item(|json| {
        let mut pair = [f64::NAN; 2];
        let mut places = pair.iter_mut();
        json.each_item(|json| {
            if let Some((place, number)) = places.next().zip(json.float()?) {
                *place = number;
            }
            Ok(())
        })?;
        let [value, count] = pair;
        sum += value * count;
        samples += count;
        Ok(())
    })?;
    Ok(Some(sum / samples))
}
