//! The JSON of both formats, as processes that hold threads that hold tables.

use std::ops::Range;

use jitlens_model::{Builder, LossKind, Result, TimeUnit};

use super::categories::Categories;
use super::table::{Column, Table};
use crate::scan::columns::keep;
use crate::scan::json::{Json, Kind};

/// A processed profile is one, whatever it recorded.
#[derive(Default)]
pub(super) struct Process {
    pub(super) meta: Meta,
    pub(super) shared: Tables,
    threads: Vec<Thread>,
}

#[derive(Default)]
pub(super) struct Meta {
    /// Milliseconds since 1970.
    pub(super) start: Option<f64>,
    pub(super) interval: Option<f64>,
    pub(super) product: Option<String>,
    /// Nanoseconds in a unit of `threadCPUDelta`, unless that counts cycles.
    pub(super) cpu_unit: Option<f64>,
    pub(super) categories: Categories,
}

#[derive(Default)]
pub(super) struct Thread {
    pub(super) name: String,
    pub(super) id: Option<i64>,
    pub(super) samples: Table,
    pub(super) tables: Tables,
}

/// What has moved from each thread to the whole profile over the versions.
#[derive(Default)]
pub(super) struct Tables {
    pub(super) stacks: Table,
    pub(super) frames: Table,
    pub(super) functions: Table,
    pub(super) resources: Table,
    pub(super) sources: Table,
    pub(super) strings: Vec<String>,
    pub(super) libs: Vec<Lib>,
}

#[derive(Default)]
pub(super) struct Lib {
    pub(super) name: String,
    /// Only in gecko, whose addresses are absolute.
    pub(super) addresses: Range<u64>,
}

impl Process {
    pub(super) fn sampled_threads(&self) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(|thread| thread.samples.has(Column::Stack))
    }

    /// Whether any samples have strings to be named by, which a cut file may lack.
    pub(super) fn has_named_samples(&self) -> bool {
        let has_shared = !self.shared.strings.is_empty();
        self.sampled_threads().any(|thread| has_shared || !thread.tables.strings.is_empty())
    }

    /// Whether every thread says how much CPU time each sample stands for.
    pub(super) fn has_cpu_times(&self) -> bool {
        let has_unit = self.meta.cpu_unit.is_some();
        self.sampled_threads().all(|thread| has_unit && thread.samples.has(Column::Cpu))
    }
}

/// An object that is being read.
enum Open {
    /// The index of its process.
    Child(usize),
    /// The document, or the `profile` that old developer tools put in it.
    Root,
}

/// The outermost process comes first. What came before an error is kept.
///
/// Processes nest without limit, so this keeps its own stack of the objects that are open.
pub(super) fn read(
    json: &mut Json<'_>,
    processes: &mut Vec<Process>,
    out: &mut Builder,
) -> Result<()> {
    processes.push(Process::default());
    let mut open = if json.object()? { vec![Open::Root] } else { Vec::new() };
    while let Some(innermost) = open.last() {
        let process = &mut processes[if let Open::Child(index) = innermost { *index } else { 0 }];
        let mut is_among_children = false;
        match json.key()? {
            Some(b"meta") => process.meta.read(json)?,
            Some(b"libs") => {
                json.each_item(|json| keep(&mut process.shared.libs, read_lib(json)?))?
            }
            Some(b"shared") => read_thread(json, &mut Thread::default(), &mut process.shared)?,
            Some(b"threads") => {
                json.each_item(|json| add_thread(json, &mut process.threads, out))?
            }
            Some(b"profile") => {
                let is_object = json.object()?;
                if is_object {
                    open.push(Open::Root);
                }
            }
            Some(b"processes") => is_among_children = json.array()?,
            Some(_) => {}
            None => is_among_children = matches!(open.pop(), Some(Open::Child(_))),
        }
        while is_among_children && json.item()? {
            if json.object()? {
                open.push(Open::Child(processes.len()));
                keep(processes, Process::default())?;
                break;
            }
        }
    }
    Ok(())
}

fn add_thread(json: &mut Json<'_>, threads: &mut Vec<Thread>, out: &mut Builder) -> Result<()> {
    if json.peek()? == Kind::String {
        let message = "skipped a child process in the layout of 2016: load the file in the \
                       profiler and download it again";
        out.lose(LossKind::Malformed, message, json.place());
    }
    let (mut thread, mut tables) = Default::default();
    let outcome = read_thread(json, &mut thread, &mut tables);
    if thread.samples.has(Column::Stack) {
        keep(threads, Thread { tables, ..thread })?;
    } else if outcome.is_ok() {
        let message = "skipped a sample whose stack or weight is missing";
        out.lose_many(LossKind::Malformed, message, thread.samples.length());
    }
    outcome
}

fn read_thread(json: &mut Json<'_>, thread: &mut Thread, tables: &mut Tables) -> Result<()> {
    if !json.object()? {
        return Ok(());
    }
    while let Some(key) = json.key()? {
        match key {
            b"name" => json.string_into(&mut thread.name)?,
            b"tid" => thread.id = json.scaled(0)?,
            b"samples" => thread.samples.read(json)?,
            b"stackTable" => tables.stacks.read(json)?,
            b"frameTable" => tables.frames.read(json)?,
            b"funcTable" => tables.functions.read(json)?,
            b"resourceTable" => tables.resources.read(json)?,
            b"sources" => tables.sources.read(json)?,
            b"libs" => json.each_item(|json| keep(&mut tables.libs, read_lib(json)?))?,
            b"stringArray" | b"stringTable" => {
                json.each_item(|json| {
                    keep(&mut tables.strings, json.string()?.unwrap_or_default().to_owned())
                })?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn read_lib(json: &mut Json<'_>) -> Result<Lib> {
    let mut lib = Lib::default();
    if json.object()? {
        while let Some(key) = json.key()? {
            match key {
                b"name" => json.string_into(&mut lib.name)?,
                b"start" => lib.addresses.start = json.unsigned()?.unwrap_or(0),
                b"end" => lib.addresses.end = json.unsigned()?.unwrap_or(0),
                _ => {}
            }
        }
    }
    Ok(lib)
}

impl Meta {
    fn read(&mut self, json: &mut Json<'_>) -> Result<()> {
        if !json.object()? {
            return Ok(());
        }
        while let Some(key) = json.key()? {
            match key {
                b"startTime" => self.start = json.float()?.filter(|&start| start > 0.0),
                b"interval" => self.interval = json.float()?,
                b"product" => self.product = json.string()?.map(str::to_owned),
                b"categories" => self.categories.read(json)?,
                b"sampleUnits" => json.field("threadCPUDelta", |json| {
                    self.cpu_unit =
                        json.string()?.and_then(TimeUnit::named).map(|unit| unit.nanos as f64);
                    Ok(())
                })?,
                _ => {}
            }
        }
        Ok(())
    }
}
