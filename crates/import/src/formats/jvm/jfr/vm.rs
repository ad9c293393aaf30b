//! What a recording says of the VM and of itself: settings, collections, and the work that is never
//! sampled.

use std::collections::BTreeMap;

use jitlens_model::jit::{JitCoverage, JitEvent, JitKind};
use jitlens_model::{Activity, Builder, Nanos, Signal, ThreadId, Topic, Unsampled};

use super::chunk::Chunk;
use super::events::Event;
use crate::scan::numbers::integer;

pub(super) type Reader = fn(&mut Vm, Event<'_, '_>) -> Option<()>;

#[derive(Default)]
pub(super) struct Vm {
    /// The process id and start of the VM that wrote the last chunk.
    process: Option<(Option<u64>, Option<Nanos>)>,
    is_mixed: bool,
    /// Not async-profiler, which has no compiler events and does sample the VM's threads.
    is_jdk: bool,
    duration: Nanos,
    /// Every value that a setting took, by event and name.
    settings: BTreeMap<(String, String), Vec<String>>,
    cores: Option<u32>,
    container_cores: Option<u32>,
    /// A thread's share of all cores, up to a moment.
    loads: Vec<(ThreadId, Nanos, f64)>,
    /// Compilations and their elapsed time, since the VM started.
    statistics: Vec<(u64, Nanos)>,
    /// The bytes used and reserved in each part of the code cache, in the order of the chunk's
    /// reports.
    code_heaps: Vec<(Nanos, u64, u64, u64)>,
    collections: u64,
    paused: Nanos,
    gc_cpu: Option<Nanos>,
}

impl Vm {
    pub(super) fn reader(event: &str) -> Option<Reader> {
        Some(match event {
            "jdk.ActiveSetting" => Self::setting,
            "jdk.CPUInformation" => Self::cpu,
            "jdk.ContainerConfiguration" => Self::container,
            "jdk.ThreadCPULoad" => Self::thread_load,
            "jdk.CompilerStatistics" => Self::compiler_statistics,
            "jdk.CodeCacheStatistics" => Self::code_heap,
            "jdk.GarbageCollection" => Self::collection,
            "jdk.GCCPUTime" => Self::collection_cpu,
            _ => return None,
        })
    }

    /// Returns whether another VM wrote this chunk than the last.
    pub(super) fn begin_chunk(&mut self, chunk: &Chunk, out: &mut Builder) -> bool {
        self.duration =
            self.duration.saturating_add(chunk.header.map_or(0, |header| header.duration));
        self.is_jdk |= chunk.types.has("jdk.Compilation");
        let Some((fields, _)) =
            chunk.events().find(|(event, _)| event.class().name == "jdk.JVMInformation")
        else {
            return false;
        };
        // Only the version: the arguments can hold passwords.
        if let Some(version) = fields.text("jvmVersion") {
            out.fact("VM", version.split(" for ").next().unwrap_or_default());
        }
        let process = (fields.unsigned("pid"), fields.moment("jvmStartTime"));
        let is_new = self.process.replace(process).is_some_and(|last| last != process);
        self.is_mixed |= is_new;
        is_new
    }

    /// The parts of the code cache are reported one after another, and make one event together.
    pub(super) fn end_chunk(&mut self, out: &mut Builder) {
        self.code_heaps.sort_unstable();
        let mut round = BTreeMap::new();
        let mut heaps = self.code_heaps.drain(..).peekable();
        while let Some((time, address, used, reserved)) = heaps.next() {
            round.insert(address, (used, reserved));
            if heaps.peek().is_none_or(|(_, next, ..)| round.contains_key(next)) {
                let add = |sum: (u64, u64), heap: (u64, u64)| {
                    (sum.0.saturating_add(heap.0), sum.1.saturating_add(heap.1))
                };
                let (used, capacity) = std::mem::take(&mut round).into_values().fold((0, 0), add);
                out.event(JitEvent::new(
                    Some(time),
                    None,
                    JitKind::CodeCacheUse { used, capacity: Some(capacity) },
                ));
            }
        }
    }

    fn setting(&mut self, Event { fields, .. }: Event<'_, '_>) -> Option<()> {
        let event = fields
            .chunk
            .types
            .name_of(fields.unsigned("id")?)
            .and_then(|name| name.strip_prefix("jdk."));
        let (Some(event), Some(name), Some(value)) =
            (event, fields.text("name"), fields.text("value"))
        else {
            return Some(());
        };
        let values = self.settings.entry((event.to_owned(), name.into_owned())).or_default();
        if values.len() < 16 && !values.iter().any(|known| *known == value) {
            values.push(value.into_owned());
        }
        Some(())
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
        let load = (fields.float("user")? + fields.float("system")?).clamp(0.0, 1.0);
        self.loads.extend(
            symbols.thread(fields.key("eventThread")?, out).map(|thread| (thread, time, load)),
        );
        Some(())
    }

    fn compiler_statistics(&mut self, Event { fields, .. }: Event<'_, '_>) -> Option<()> {
        self.statistics.push((fields.unsigned("compileCount")?, fields.span("totalTimeSpent")?));
        Some(())
    }

    fn code_heap(&mut self, Event { fields, time, .. }: Event<'_, '_>) -> Option<()> {
        let start = fields.integer("startAddress")? as u64;
        let reserved = (fields.integer("reservedTopAddress")? as u64).saturating_sub(start);
        self.code_heaps.push((
            time,
            start,
            reserved.saturating_sub(fields.unsigned("unallocatedCapacity")?),
            reserved,
        ));
        Some(())
    }

    /// A collection can run beside the program for most of its duration. Only the pauses stop it.
    fn collection(&mut self, Event { fields, time, out, .. }: Event<'_, '_>) -> Option<()> {
        let took = fields.span("sumOfPauses")?;
        let name = fields.text("name").map(|name| out.text(&name));
        out.event(JitEvent::new(Some(time), None, JitKind::GcPause { took, name }));
        self.collections += 1;
        self.paused = self.paused.saturating_add(took);
        Some(())
    }

    fn collection_cpu(&mut self, Event { fields, .. }: Event<'_, '_>) -> Option<()> {
        let cpu = fields.span("userTime")?.saturating_add(fields.span("systemTime")?);
        self.gc_cpu = Some(cpu.saturating_add(self.gc_cpu.unwrap_or(0)));
        Some(())
    }

    fn values(&self, event: &str, name: &str) -> &[String] {
        self.settings.get(&(event.to_owned(), name.to_owned())).map_or(&[], Vec::as_slice)
    }

    /// `None` if the file does not say.
    fn is_enabled(&self, event: &str) -> Option<bool> {
        let values = self.values(event, "enabled");
        (!values.is_empty()).then(|| values.iter().all(|value| value == "true"))
    }

    /// The largest value of a setting that is a time, and how the file spells it.
    fn longest(&self, event: &str, name: &str) -> Option<(Nanos, &str)> {
        self.values(event, name)
            .iter()
            .filter_map(|text| Some((time_span(text)?, text.as_str())))
            .max()
    }

    /// `zero` is the profile's time 0, since 1970.
    pub(super) fn finish(mut self, zero: Nanos, out: &mut Builder) {
        let (pid, started) = self.process.filter(|_| !self.is_mixed).unwrap_or_default();
        let source = out.source();
        source.vm = Some(jitlens_vm::hotspot::ID);
        (source.pid, source.epoch_at_zero) = (pid, Some(zero));
        source.uptime_at_zero = started.map(|started| zero.saturating_sub(started).max(0));
        if self.is_mixed {
            for topic in [Topic::Stacks, Topic::Jit] {
                out.note(
                    topic,
                    "the file joins recordings of several VMs, which are added up; `jfr \
                     disassemble` parts them",
                );
            }
        }
        if let Some((_, period)) = self.longest("ExecutionSample", "period") {
            out.fact("sampled every", period);
        }
        if self.is_jdk {
            self.describe_coverage(out);
            self.describe_unsampled(out);
        }
    }

    fn describe_coverage(&self, out: &mut Builder) {
        let has = |wanted: fn(&JitKind) -> bool| {
            out.profile().jit.iter().any(|event| wanted(&event.kind))
        };
        let recorded = out
            .profile()
            .jit
            .iter()
            .filter(|event| matches!(event.kind, JitKind::Compiled(_)))
            .count();
        let threshold = self.longest("Compilation", "threshold").filter(|&(nanos, _)| nanos > 0);
        let compiles = self.is_enabled("Compilation").unwrap_or(recorded > 0);
        let coverage = JitCoverage {
            every_compilation: false,
            failures: self.is_enabled("CompilationFailure") == Some(true)
                || compiles && threshold.is_none(),
            deopts: self
                .is_enabled("Deoptimization")
                .unwrap_or_else(|| has(|kind| matches!(kind, JitKind::Deopt { .. }))),
            inlining: has(|kind| matches!(kind, JitKind::Inlining { .. })),
            threshold: threshold.map(|(nanos, _)| nanos),
        };
        out.source().jit = Some(coverage);
        out.source().signals = vec![Signal::CodeCache, Signal::InterpretedFrames];
        let total =
            self.statistics.iter().map(|&(count, _)| count).max().filter(|_| !self.is_mixed);
        let counts = total.map_or(String::new(), |total| {
            format!(": it holds {recorded}, and the VM had counted {total} since it started")
        });
        let note = match threshold {
            _ if !compiles => format!(
                "JFR's compilation events were switched off{counts}; record with \
                 jdk.Compilation#enabled=true,jdk.Compilation#threshold=0ms"
            ),
            Some((_, threshold)) => format!(
                "JFR's threshold hides compilations quicker than {threshold}{counts}; record with \
                 jdk.Compilation#threshold=0ms"
            ),
            None => format!(
                "JFR misses the compilations before its recording begins{counts}; a \
                 -XX:+LogCompilation file has them all"
            ),
        };
        if compiles && threshold.is_none() {
            out.note(Topic::Jit, note);
        } else {
            out.note_gap(Signal::QuickCompilations, note);
        }
    }

    fn describe_unsampled(&mut self, out: &mut Builder) {
        out.source().unseen = vec![Activity::Compile, Activity::Gc];
        out.note(
            Topic::Split,
            "JFR samples only threads that run Java code, never the compiler, the collector or \
             the rest of the VM, so its samples overstate the application's share; `perf record` \
             sees them all",
        );
        let mut add = |activity, time, out_of, origin: &str| {
            out.source().unsampled.push(Unsampled {
                activity,
                time,
                out_of,
                origin: origin.to_owned(),
            });
        };
        if self.collections > 0 || self.is_enabled("GarbageCollection") == Some(true) {
            let length = (self.duration > 0).then_some(self.duration.max(self.paused));
            add(
                Activity::Gc,
                self.paused,
                length,
                "pauses, out of the recording's length (jdk.GarbageCollection)",
            );
        }
        if let Some(cpu) = self.gc_cpu {
            add(Activity::Gc, cpu, None, "CPU time of the collector (jdk.GCCPUTime)");
        }
        let elapsed = self.statistics.iter().map(|&(_, time)| time);
        let elapsed = elapsed.clone().max().zip(elapsed.min()).map(|(last, first)| last - first);
        let cost = match self.thread_cpu(out) {
            Some((compilers, all)) => Some((
                compilers,
                Some(all),
                "CPU time of the compiler threads, out of that of all threads but the collector's \
                 (jdk.ThreadCPULoad)",
            )),
            None => {
                elapsed.filter(|_| self.statistics.len() > 1 && !self.is_mixed).map(|elapsed| {
                    (
                        elapsed,
                        None,
                        "elapsed time of compilations, which a busy machine inflates \
                         (jdk.CompilerStatistics)",
                    )
                })
            }
        };
        let unsampled = cost.map(|(time, out_of, origin)| Unsampled {
            activity: Activity::Compile,
            time,
            out_of,
            origin: origin.to_owned(),
        });
        out.source().unsampled.extend(unsampled);
    }

    /// The CPU time of the compiler threads, and that of all threads that report a load.
    fn thread_cpu(&mut self, out: &Builder) -> Option<(Nanos, Nanos)> {
        let cores = f64::from(self.container_cores.or(self.cores)?);
        // An idle thread leaves out its event, so the next one covers a period and not the time
        // since the last.
        let (period, _) = self.longest("ThreadCPULoad", "period")?;
        self.loads.sort_by_key(|&(thread, time, _)| (thread, time));
        let (mut compilers, mut all) = (0.0, 0.0);
        for loads in self.loads.chunk_by(|a, b| a.0 == b.0) {
            let mut last = 0;
            let cpu = loads.iter().map(|&(_, time, load)| {
                load * cores
                    * time.saturating_sub(std::mem::replace(&mut last, time)).clamp(0, period)
                        as f64
            });
            let cpu: f64 = cpu.sum();
            let profile = out.profile();
            all += cpu;
            if profile.strings[profile.threads[loads[0].0].name].contains(" CompilerThread") {
                compilers += cpu;
            }
        }
        (compilers > 0.0 && !self.is_mixed).then_some((compilers as Nanos, all as Nanos))
    }
}

/// Reads `20 ms` or `0ns`.
fn time_span(text: &str) -> Option<Nanos> {
    let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    let units =
        [("ns", 1), ("us", 1_000), ("ms", 1_000_000), ("s", 1_000_000_000), ("m", 60_000_000_000)];
    let (_, nanos) = units.into_iter().find(|(name, _)| *name == unit.trim())?;
    Nanos::try_from(integer(count.as_bytes())?).ok()?.checked_mul(nanos)
}
