//! The split of the CPU time that was really used.

use std::cmp::Reverse;

use jitlens_model::manifest::Process;
use jitlens_model::{Activity, Amount, Basis, Metric, Profile, Topic, Unit};

use super::answer::{ActivityShare, Part, ProcessTime, RuleShare, Split};
use crate::Study;
use crate::study::cpu::{CpuSplit, Use};
use crate::study::processes::{notable, ranked};

/// `of_samples` gives the tiers, and the limits of the samples.
pub(super) fn split(study: &Study, cpu: &CpuSplit, of_samples: Option<Split>) -> Split {
    let profile = study.profile();
    let mut names = study.classifier().activities();
    let mut uses: Vec<Use> = (0..names.len()).map(Use::Activity).collect();
    names.extend(["recorder", "missed"]);
    uses.extend([Use::Recorder, Use::Missed]);
    let share = |time: u64| time as f64 / cpu.total() as f64;

    let mut vms: Vec<String> =
        profile.recorded_processes().filter_map(|it| it.vm.clone()).collect();
    vms.extend(study.vms().iter().map(|vm| vm.id.to_string()));
    vms.sort();
    vms.dedup();

    let mut activities = Vec::new();
    let mut rules = Vec::new();
    for (name, used_for) in names.into_iter().zip(uses) {
        let time = cpu.get(used_for);
        activities.push(ActivityShare {
            name: name.to_owned(),
            value: Amount::new(time, 0),
            share: share(time),
            interval: None,
            measured: time > 0 || !vms.is_empty(),
        });
        for ((_, reason), &time) in cpu.parts.iter().filter(|((its, _), _)| *its == used_for) {
            let (activity, value) = (name.to_owned(), Amount::new(time, 0));
            rules.push(RuleShare {
                activity,
                rule: reason.clone(),
                vm: None,
                value,
                share: share(time),
            });
        }
    }
    rules.sort_by_key(|rule| Reverse(rule.value.as_u64()));

    Split {
        metric: Metric::new("CPU time", Unit::Nanoseconds, Basis::Timed),
        total: Amount::new(cpu.total(), 0),
        vms,
        activities,
        tiers: of_samples.as_ref().map(|samples| tiers(cpu, samples)).unwrap_or_default(),
        kernel: None,
        rules,
        unsampled: Vec::new(),
        processes: wall_times(profile),
        notes: notes(study, cpu, of_samples),
    }
}

/// The application's CPU time, divided as its samples are.
fn tiers(cpu: &CpuSplit, samples: &Split) -> Vec<Part> {
    let sampled = samples.activities[Activity::Application as usize].value;
    let mut tiers = Vec::new();
    for tier in &samples.tiers {
        let time = tier.value.share_of(sampled) * cpu.get(Activity::Application) as f64;
        let (value, share) = (Amount::new(time as u64, 0), time / cpu.total() as f64);
        tiers.push(Part { name: tier.name.clone(), value, share });
    }
    tiers
}

fn wall_times(profile: &Profile) -> Vec<ProcessTime> {
    let notable: Vec<u64> = notable(profile).map(|process| process.pid).collect();
    let processes = ranked(profile).into_iter().filter(|process| notable.contains(&process.pid));
    processes.filter_map(wall_time).collect()
}

fn wall_time(process: &Process) -> Option<ProcessTime> {
    let wall_ns = process.wall_ns?;
    // Id 0 stands for many short threads together.
    let threads = process.threads.iter().filter(|thread| thread.id != 0);
    let busiest = threads.max_by_key(|thread| thread.cpu_ns)?;
    Some(ProcessTime {
        pid: process.pid,
        title: process.title.clone(),
        wall_ns,
        running_ns: busiest.cpu_ns,
        queued_ns: busiest.queued_ns,
        waiting_ns: wall_ns.saturating_sub(busiest.cpu_ns).saturating_sub(busiest.queued_ns).max(0),
    })
}

fn notes(study: &Study, cpu: &CpuSplit, of_samples: Option<Split>) -> Vec<String> {
    let profile = study.profile();
    let mut notes = of_samples.map_or_else(|| profile.notes_on(&[]), |split| split.notes);
    // These say that the samples overlook the VM's threads, which this split has.
    let answered = profile.file_notes_on(&[Topic::Split]);
    notes.retain(|note| !answered.contains(note));
    notes.extend(cpu.note_on_missed());
    notes.extend(profile.manifests.iter().flat_map(|manifest| &manifest.notes).cloned());
    notes
}
