//! The JSON of one trace event.

use jitlens_model::{Builder, Nanos, Result};

use crate::formats::v8::cpuprofile::Part;
use crate::scan::json::{Json, Kind};

/// Either can be a number or a name.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Owner {
    pub(super) pid: String,
    pub(super) tid: String,
}

/// One is read into again and again, so that an event costs no allocation.
#[derive(Default)]
pub(super) struct Event {
    pub(super) phase: u8,
    pub(super) name: String,
    pub(super) owner: Owner,
    pub(super) id: String,
    pub(super) time: Option<Nanos>,
    pub(super) duration: Option<Nanos>,
    /// `args.name`
    pub(super) label: String,
    /// `args.detail`, in which LLVM names the file, template or function that it worked on.
    pub(super) detail: String,
    /// `args.data`
    pub(super) data: Option<Part>,
    /// Whether it has the arguments of LLVM's summaries.
    pub(super) is_total: bool,
}

impl Event {
    pub(super) fn read(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        self.phase = 0;
        self.time = None;
        self.duration = None;
        self.data = None;
        self.is_total = false;
        for text in [
            &mut self.name,
            &mut self.owner.pid,
            &mut self.owner.tid,
            &mut self.id,
            &mut self.label,
            &mut self.detail,
        ] {
            text.clear();
        }
        if json.object()? {
            while let Some(key) = json.key()? {
                match key {
                    b"ph" => {
                        self.phase =
                            json.scalar()?.and_then(|phase| phase.first().copied()).unwrap_or(0)
                    }
                    b"name" => append(json, &mut self.name)?,
                    b"pid" => append(json, &mut self.owner.pid)?,
                    b"tid" => append(json, &mut self.owner.tid)?,
                    b"id" => append(json, &mut self.id)?,
                    b"id2" => json.field("local", |json| append(json, &mut self.id))?,
                    b"ts" => self.time = json.scaled(3)?,
                    b"dur" => self.duration = json.scaled(3)?,
                    b"args" => self.read_arguments(json, out)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn read_arguments(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        if json.object()? {
            while let Some(key) = json.key()? {
                match key {
                    b"name" => append(json, &mut self.label)?,
                    b"detail" => json.string_into(&mut self.detail)?,
                    b"avg ms" => self.is_total = true,
                    b"data" => self.data.insert(Part::default()).read(json, out)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

pub(super) fn append(json: &mut Json<'_>, text: &mut String) -> Result<()> {
    match json.peek()? {
        Kind::String => text.push_str(json.string()?.unwrap_or_default()),
        _ => text.extend(json.scalar()?.unwrap_or_default().iter().copied().map(char::from)),
    }
    Ok(())
}
