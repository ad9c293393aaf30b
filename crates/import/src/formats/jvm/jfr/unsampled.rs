//! The cost of the collector and the compilers, whose threads JFR never samples.

use jitlens_model::jit::JitKind;
use jitlens_model::{Activity, Builder, Nanos, Profile, ThreadId, Topic, Unsampled};

use super::event::Event;
use super::settings::Settings;

pub(super) type Reader = fn(&mut VmWork, Event<'_, '_>) -> Option<()>;

#[derive(Default)]
pub(super) struct VmWork {
    cores: Option<u32>,
    container_cores: Option<u32>,
    loads: Vec<Load>,
    statistics: Vec<Statistics>,
    gc_cpu: Option<Nanos>,
}

/// A thread's share of all cores, up to a moment.
struct Load {
    thread: ThreadId,
    time: Nanos,
    share: f64,
}

/// Since the VM started.
struct Statistics {
    compilations: u64,
    elapsed: Nanos,
}

impl VmWork {
    pub(super) fn reader(event: &str) -> Option<Reader> {
        Some(match event {
            "jdk.CPUInformation" => Self::cpu,
            "jdk.ContainerConfiguration" => Self::container,
            "jdk.ThreadCPULoad" => Self::thread_load,
            "jdk.CompilerStatistics" => Self::compiler_statistics,
            "jdk.GCCPUTime" => Self::collection_cpu,
            _ => return None,
        })
    }

    fn cpu(&mut self, Event { fields, .. }: Event<'_, '_>) -> Option<()> {
        self.cores = fields.unsigned("hwThreads");
        Some(())
    }

    fn container(&mut self, Event { fields, .. }: Event<'_, '_>) -> Option<()> {
        self.container_cores = fields.unsigned("effectiveCpuCount").filter(|&cores| cores > 0);
        Some(())
    }

    fn thread_load(&mut self, Event { fields, time, symbols, out }: Event<'_, '_>) -> Option<()> {
        let share = (fields.float("user")? + fields.float("system")?).clamp(0.0, 1.0);
        if let Some(thread) = symbols.thread(fields.key("eventThread")?, out) {
            self.loads.push(Load { thread, time, share });
        }
        Some(())
    }

    fn compiler_statistics(&mut self, Event { fields, .. }: Event<'_, '_>) -> Option<()> {
        let compilations = fields.unsigned("compileCount")?;
        self.statistics.push(Statistics { compilations, elapsed: fields.span("totalTimeSpent")? });
        Some(())
    }

    fn collection_cpu(&mut self, Event { fields, .. }: Event<'_, '_>) -> Option<()> {
        let cpu = fields.span("userTime")?.saturating_add(fields.span("systemTime")?);
        self.gc_cpu = Some(cpu.saturating_add(self.gc_cpu.unwrap_or(0)));
        Some(())
    }

    /// For a file of several VMs, whose running totals and threads cannot be told apart.
    pub(super) fn forget_totals(&mut self) {
        self.statistics.clear();
        self.loads.clear();
    }

    /// How many the VM had counted since it started.
    pub(super) fn compilations(&self) -> Option<u64> {
        self.statistics.iter().map(|statistics| statistics.compilations).max()
    }

    /// `length` is the recording's.
    pub(super) fn describe(&mut self, settings: &Settings, length: Nanos, out: &mut Builder) {
        let pauses = pauses(out.profile(), settings, length);
        let origin = "CPU time of the collector (jdk.GCCPUTime)";
        let gc_cpu = self.gc_cpu.map(|cpu| unsampled(Activity::Gc, cpu, None, origin));
        let compiling = self.compiler_cpu(settings, out.profile()).or(self.compiler_elapsed());
        out.source().unsampled.extend([pauses, gc_cpu, compiling].into_iter().flatten());
    }

    fn compiler_cpu(&mut self, settings: &Settings, profile: &Profile) -> Option<Unsampled> {
        let cores = f64::from(self.container_cores.or(self.cores)?);
        let period = settings.longest("ThreadCPULoad", "period")?.nanos;
        self.loads.sort_by_key(|load| (load.thread, load.time));
        let (mut compilers, mut all) = (0.0, 0.0);
        for loads in self.loads.chunk_by(|a, b| a.thread == b.thread) {
            let (mut last, mut cpu) = (0, 0.0);
            for load in loads {
                // An idle thread leaves out its event, so the next one covers a period and not the
                // time since the last.
                cpu += load.share * cores * load.time.saturating_sub(last).clamp(0, period) as f64;
                last = load.time;
            }
            all += cpu;
            if profile.strings[profile.threads[loads[0].thread].name].contains(" CompilerThread") {
                compilers += cpu;
            }
        }
        if compilers <= 0.0 {
            return None;
        }
        let origin = "CPU time of the compiler threads, out of that of all threads but the \
                      collector's (jdk.ThreadCPULoad)";
        Some(unsampled(Activity::Compile, compilers as Nanos, Some(all as Nanos), origin))
    }

    fn compiler_elapsed(&self) -> Option<Unsampled> {
        if self.statistics.len() < 2 {
            return None;
        }
        let totals = self.statistics.iter().map(|statistics| statistics.elapsed);
        let elapsed = totals.clone().max()? - totals.min()?;
        let origin =
            "elapsed time of compilations, which a busy machine inflates (jdk.CompilerStatistics)";
        Some(unsampled(Activity::Compile, elapsed, None, origin))
    }
}

pub(super) fn note_unseen_threads(out: &mut Builder) {
    out.source().unseen = vec![Activity::Compile, Activity::Gc];
    out.note(
        Topic::Split,
        "JFR samples only threads that run Java code, never the compiler, the collector or \
             the rest of the VM, so its samples overstate the application's share; `perf record` \
             sees them all",
    );
}

fn pauses(profile: &Profile, settings: &Settings, length: Nanos) -> Option<Unsampled> {
    let mut paused = None;
    if settings.is_enabled("GarbageCollection") == Some(true) {
        paused = Some(0);
    }
    for event in &profile.jit {
        if let JitKind::GcPause { took, .. } = event.kind {
            paused = Some(took.saturating_add(paused.unwrap_or(0)));
        }
    }
    let paused = paused?;
    let out_of = if length > 0 { Some(length.max(paused)) } else { None };
    let origin = "pauses, out of the recording's length (jdk.GarbageCollection)";
    Some(unsampled(Activity::Gc, paused, out_of, origin))
}

fn unsampled(activity: Activity, time: Nanos, out_of: Option<Nanos>, origin: &str) -> Unsampled {
    Unsampled { activity, time, out_of, origin: origin.to_owned() }
}
