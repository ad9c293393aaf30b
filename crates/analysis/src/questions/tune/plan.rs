//! Picks the settings that are worth timing, from one recording of the command.

use std::collections::BTreeMap;
use std::path::Path;

use jitlens_model::manifest::{Manifest, Process};
use jitlens_model::{Error, Nanos, Result};
use jitlens_vm::Rules;
use jitlens_vm::tuning::{Aim, Candidate, Runtime, Setting};

use crate::words::percent;

/// A runtime whose processes have less of all runtimes' CPU time is not tuned.
const LEAST_SHARE: f64 = 0.1;

/// What the recording showed.
pub struct Evidence<'a> {
    pub manifest: &'a Manifest,
    /// Each activity's share of the program's CPU time, if that is known.
    pub shares: Option<BTreeMap<String, f64>>,
    /// The kinds of `doctor`'s findings.
    pub findings: Vec<&'a str>,
    /// The variables with which the command starts.
    pub environment: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Plan<'a> {
    /// Such as `JDK 17`.
    pub(super) runtimes: Vec<String>,
    /// The most promising first.
    pub(super) picked: Vec<Considered<'a>>,
    pub(super) left_out: Vec<Considered<'a>>,
}

pub(super) struct Considered<'a> {
    pub(super) candidate: Candidate<'a>,
    pub(super) reason: String,
    /// The share of the CPU time that it could save at most, and 1 where a finding calls for it.
    pub(super) promise: f64,
}

/// The processes of one runtime.
struct InUse<'a, 'b> {
    vm: &'a str,
    runtime: &'a Runtime,
    processes: Vec<&'b Process>,
}

pub fn plan<'a>(rules: &'a Rules, evidence: &Evidence<'_>, aim: Aim) -> Result<Plan<'a>> {
    let in_use = runtimes_in_use(rules, evidence.manifest);
    if in_use.is_empty() {
        return Err(no_known_runtime(rules, evidence.manifest));
    }
    let all_cpu: Nanos = in_use.iter().map(InUse::cpu).sum();
    let mut plan = Plan::default();
    for used in in_use.iter().filter(|it| it.cpu() as f64 >= LEAST_SHARE * all_cpu as f64) {
        for name in used.names() {
            if !plan.runtimes.contains(&name) {
                plan.runtimes.push(name);
            }
        }
        for setting in &used.runtime.settings {
            if setting.aims.contains(&aim) && used.has_version_for(setting) {
                plan.consider(used, setting, evidence, aim);
            }
        }
    }
    plan.put_in_order();
    Ok(plan)
}

impl<'a> Plan<'a> {
    fn consider(
        &mut self,
        used: &InUse<'a, '_>,
        setting: &'a Setting,
        seen: &Evidence<'_>,
        aim: Aim,
    ) {
        let is_only_process = used.processes.len() == 1;
        let candidate = Candidate { vm: used.vm, runtime: used.runtime, setting, is_only_process };
        let call = call_for(setting, seen, aim);
        let Call { is_made, promise, reason } = call;
        if !is_made {
            self.left_out.push(Considered { candidate, reason, promise });
        } else if let Some(reason) = used.obstacle(setting, &seen.environment) {
            self.left_out.push(Considered { candidate, reason, promise });
        } else {
            self.picked.push(Considered { candidate, reason, promise });
        }
    }

    /// A small budget should try one setting of each group before a second of any.
    fn put_in_order(&mut self) {
        self.picked.sort_by(|a, b| b.promise.total_cmp(&a.promise));
        let mut firsts: Vec<Considered<'a>> = Vec::new();
        let mut rivals = Vec::new();
        for next in self.picked.drain(..) {
            if firsts.iter().all(|it| it.candidate.setting.can_join(next.candidate.setting)) {
                firsts.push(next);
            } else {
                rivals.push(next);
            }
        }
        self.picked.extend(firsts.into_iter().chain(rivals));
    }
}

/// Whether the recording calls for a setting.
struct Call {
    is_made: bool,
    promise: f64,
    reason: String,
}

fn call_for(setting: &Setting, evidence: &Evidence<'_>, aim: Aim) -> Call {
    if aim == Aim::Memory {
        return Call { is_made: true, promise: 0.0, reason: "it can save memory".to_owned() };
    }
    if let Some(kind) = setting.findings.iter().find(|it| evidence.findings.contains(&it.as_str()))
    {
        return Call { is_made: true, promise: 1.0, reason: format!("`doctor` finds {kind}") };
    }
    if setting.activities.is_empty() {
        let is_made = setting.findings.is_empty();
        let reason = if is_made {
            "it is always tried".to_owned()
        } else {
            format!("`doctor` finds no {}", setting.findings.join(" or "))
        };
        return Call { is_made, promise: 0.0, reason };
    }
    let Some(shares) = &evidence.shares else {
        return Call { is_made: true, promise: 0.0, reason: "the split is unknown".to_owned() };
    };
    let share: f64 = setting.activities.iter().filter_map(|name| shares.get(name)).sum();
    let is_made = share >= setting.share;
    let reason = format!(
        "{} takes {}{} of the CPU time",
        setting.activities.join(" with "),
        if is_made { "" } else { "only " },
        percent(share)
    );
    Call { is_made, promise: share, reason }
}

impl InUse<'_, '_> {
    fn cpu(&self) -> Nanos {
        self.processes.iter().filter_map(|process| process.cpu_ns).sum()
    }

    fn names(&self) -> Vec<String> {
        let name = &self.runtime.name;
        let mut names: Vec<String> = self.versions().map(|it| format!("{name} {it}")).collect();
        if names.is_empty() {
            names.push(name.clone());
        }
        names
    }

    fn versions(&self) -> impl Iterator<Item = u32> {
        self.processes.iter().filter_map(|process| major_version(process))
    }

    /// A variable reaches every process, and a flag that one of them does not know is fatal.
    fn has_version_for(&self, setting: &Setting) -> bool {
        let (oldest, newest) = (self.versions().min(), self.versions().max());
        setting.since.is_none_or(|since| oldest.is_some_and(|oldest| oldest >= since))
            && setting.before.is_none_or(|before| newest.is_none_or(|newest| newest < before))
    }

    /// Why the setting must not be tried, or would change nothing.
    fn obstacle(
        &self,
        setting: &Setting,
        environment: &BTreeMap<String, String>,
    ) -> Option<String> {
        if let Some(flag) = self.runtime.conflict(setting, &self.users_flags(environment)) {
            return Some(format!("the command or its launcher sets {flag}"));
        }
        let mut variables = setting.variables.keys().chain(&setting.unless_variables);
        if let Some(name) = variables.find(|name| environment.contains_key(*name)) {
            return Some(format!("{name} is set"));
        }
        let start = setting.if_thread.as_ref()?;
        let threads: Vec<_> = self.processes.iter().flat_map(|process| &process.threads).collect();
        if threads.is_empty() || threads.iter().any(|thread| thread.name.starts_with(start)) {
            return None;
        }
        Some(format!("it would change nothing in a VM with no `{}` thread", start.trim()))
    }

    fn users_flags(&self, environment: &BTreeMap<String, String>) -> Vec<String> {
        let mut flags = Vec::new();
        for process in &self.processes {
            // A manifest tells flags from arguments only for the VMs that `record` knows.
            let words = if process.vm.is_some() { &process.flags } else { &process.command };
            flags.extend_from_slice(words);
        }
        for value in self.runtime.variables.iter().filter_map(|name| environment.get(name)) {
            let words = value.split(&self.runtime.separator).flat_map(str::split_whitespace);
            flags.extend(words.map(String::from));
        }
        flags
    }
}

/// 20 for `Node 20.1.0`, and 8 for `1.8.0_472`.
fn major_version(process: &Process) -> Option<u32> {
    let text = process.runtime.as_ref().or(process.version.as_ref())?.rsplit(' ').next()?;
    let text = text.strip_prefix("1.").unwrap_or(text);
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn runtimes_in_use<'a, 'b>(rules: &'a Rules, manifest: &'b Manifest) -> Vec<InUse<'a, 'b>> {
    let mut in_use = Vec::new();
    for vm in rules.vms() {
        for runtime in &vm.runtimes {
            let mut processes = Vec::new();
            for process in &manifest.processes {
                let is_its = match &process.vm {
                    Some(name) if name != vm.id.as_str() => false,
                    Some(_) => {
                        let claimed = vm.runtimes.iter().find(|it| is_named(it, process));
                        std::ptr::eq(claimed.unwrap_or(&vm.runtimes[0]), runtime)
                    }
                    None => is_named(runtime, process),
                };
                if is_its {
                    processes.push(process);
                }
            }
            if !processes.is_empty() {
                in_use.push(InUse { vm: vm.id.as_str(), runtime, processes });
            }
        }
    }
    in_use
}

fn is_named(runtime: &Runtime, process: &Process) -> bool {
    let program = process.command.first().and_then(|path| Path::new(path).file_name());
    // A script's own name is its title.
    runtime.programs.iter().any(|name| program == Some(name.as_ref()) || process.title == *name)
}

fn no_known_runtime(rules: &Rules, manifest: &Manifest) -> Error {
    let runtimes = rules.vms().flat_map(|vm| &vm.runtimes);
    let known: Vec<&str> = runtimes.map(|runtime| runtime.name.as_str()).collect();
    let mut message = "the command starts no VM that `tune` has settings for".to_owned();
    if let Some(busiest) = manifest.processes.iter().max_by_key(|process| process.cpu_ns) {
        let name = busiest.vm.as_ref().unwrap_or(&busiest.title);
        message += &format!("; its busiest process is {name}");
    }
    Error::missing(message).with_help(format!(
        "there are settings for {}, and `--rules` adds your own; a VM in a container, or in a \
         daemon that is already running, is out of reach",
        known.join(", ")
    ))
}
