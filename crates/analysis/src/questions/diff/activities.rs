//! Compares the split of both sides.

use indexmap::IndexSet;
use jitlens_model::{Result, Sample};

use super::answer::ActivityChange;
use super::noise::{Keys, Noise};
use super::runs::{Run, Runs};

/// Empty unless two activities at least can be compared.
pub(super) fn compare(runs: &Runs<'_>, noise: &Noise) -> Result<Vec<ActivityChange>> {
    // Users' rules can give the runs different activities, so all are numbered anew.
    let mut names = IndexSet::new();
    let mut numbers: Vec<Vec<usize>> = Vec::new();
    for run in &runs.all {
        let own_names = run.study.classifier().activities();
        numbers.push(own_names.into_iter().map(|name| names.insert_full(name).0).collect());
        names.extend(run.weights.unsampled.iter().map(|(name, _)| name.as_str()));
    }
    let key_of =
        |run: &Run<'_>, it: &Sample| numbers[run.index][run.study.classifier().of_sample(it)];

    let mut weights = vec![vec![0.0; names.len()]; runs.all.len()];
    for run in &runs.all {
        for (sample, weight) in run.samples() {
            weights[run.index][key_of(run, sample)] += weight;
        }
        for (name, time) in &run.weights.unsampled {
            weights[run.index][names.insert_full(name).0] += time;
        }
    }
    let is_all_application = |weights: &Vec<f64>| weights[1..].iter().all(|&weight| weight == 0.0);
    if weights.iter().all(is_all_application) {
        return Ok(Vec::new());
    }
    let mut is_measured = vec![true; names.len()];
    // The split of CPU time has every activity, whatever the samples can show.
    for run in runs.all.iter().filter(|_| !runs.is_cpu_time) {
        for (&key, &shows) in numbers[run.index].iter().zip(&run.study.activities()?.is_measured) {
            is_measured[key] &= shows;
        }
    }

    let mut rows = Vec::new();
    let keys = Keys::new(0, |activity| names.get_index_of(activity));
    let verdicts = noise.test(runs, &weights, keys, |run, it| Some(key_of(run, it)));
    for (key, verdict) in verdicts.into_iter().enumerate() {
        if is_measured[key] && weights.iter().any(|of_run| of_run[key] > 0.0) {
            let change = verdict.change(runs, |run| weights[run.index][key]);
            rows.push(ActivityChange { name: names[key].to_owned(), change });
        }
    }
    Ok(if rows.len() > 1 { rows } else { Vec::new() })
}
