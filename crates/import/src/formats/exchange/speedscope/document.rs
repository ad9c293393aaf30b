//! speedscope's JSON, with frames still as indices.

use foldhash::HashMap;
use jitlens_model::{
    Builder, Error, FrameId, FunctionKind, LossKind, Result, StackId, Symbol, limits,
};
use jitlens_vm::labels::UNKNOWN;

use crate::formats::exchange::pprof::placed_frame;
use crate::scan::columns::keep;
use crate::scan::json::Json;
use crate::scan::weights::Fixed;

/// A stack, as indices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Path {
    /// Into the document's paths.
    pub(super) caller: Option<u32>,
    /// Into its frames.
    pub(super) frame: u32,
}

#[derive(Default)]
pub(super) struct Document {
    pub(super) frames: Vec<FrameId>,
    pub(super) profiles: Vec<Profile>,
    /// Each distinct stack of the sampled profiles. A caller comes before its callees.
    pub(super) paths: Vec<Path>,
    path_indices: HashMap<Path, u32>,
    /// The last sample's frames, root first. The next one shares most of them.
    last_sample: Vec<Step>,
}

/// A frame of a sample, and the path that ends in it.
struct Step {
    frame: u32,
    path: u32,
}

#[derive(Default)]
pub(super) struct Profile {
    pub(super) name: String,
    pub(super) unit: String,
    end: Option<Fixed>,
    /// Each sample's path; `None` if it has no frames.
    pub(super) samples: Vec<Option<u32>>,
    pub(super) weights: Vec<Fixed>,
    pub(super) events: Vec<Event>,
}

pub(super) struct Event {
    pub(super) at: Fixed,
    pub(super) frame: u32,
    pub(super) opens: bool,
}

impl Profile {
    pub(super) fn last_time(&self) -> Fixed {
        self.events.iter().map(|event| event.at).chain(self.end).max().unwrap_or_default()
    }
}

impl Document {
    /// The stack of the frame at `index` under `caller`. .NET ends each stack with a frame that
    /// only says which kind of code ran, and that is no function.
    pub(super) fn stack(&self, caller: Option<StackId>, index: u32, out: &mut Builder) -> StackId {
        let frame = self.frame(index, out);
        match (caller, out.profile().spelling(frame)) {
            (Some(caller), "CPU_TIME" | "UNMANAGED_CODE_TIME") => caller,
            _ => out.stack(caller, frame),
        }
    }

    fn frame(&self, index: u32, out: &mut Builder) -> FrameId {
        if let Some(&frame) = self.frames.get(index as usize) {
            return frame;
        }
        let message = "a frame is missing from the list, and is shown as `[unknown]`";
        out.lose_many(LossKind::Malformed, message, 1);
        out.named_frame(UNKNOWN, FunctionKind::Unknown)
    }

    pub(super) fn read(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        if !json.object()? {
            return Ok(());
        }
        while let Some(key) = json.key()? {
            match key {
                b"shared" => json.field("frames", |json| {
                    json.each_item(|json| keep(&mut self.frames, read_frame(json, out)?))
                })?,
                b"profiles" => json.each_item(|json| self.add_profile(json, out))?,
                b"exporter" => {
                    if let Some(exporter) = json.string()? {
                        out.fact("written by", exporter);
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Keeps what came before an error, and leaves out a profile that is empty.
    fn add_profile(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        let mut profile = Profile::default();
        let outcome = self.read_profile(json, &mut profile, out);
        if outcome.is_err() {
            // Where the file stops, the stated end says nothing of the frames that are open.
            profile.end = None;
        }
        // A profile that stops before its unit has numbers of no known meaning.
        let has_meaning = outcome.is_ok() || !profile.unit.is_empty();
        if has_meaning && !(profile.samples.is_empty() && profile.events.is_empty()) {
            keep(&mut self.profiles, profile)?;
        }
        outcome
    }

    fn read_profile(
        &mut self,
        json: &mut Json<'_>,
        profile: &mut Profile,
        out: &mut Builder,
    ) -> Result<()> {
        if !json.object()? {
            return Ok(());
        }
        while let Some(key) = json.key()? {
            match key {
                b"name" => json.string_into(&mut profile.name)?,
                b"unit" => json.string_into(&mut profile.unit)?,
                b"endValue" => profile.end = json.fixed()?,
                b"samples" => {
                    json.each_item(|json| keep(&mut profile.samples, self.read_sample(json)?))?
                }
                b"weights" => {
                    json.each_item(|json| keep(&mut profile.weights, read_weight(json, out)?))?
                }
                b"events" => json.each_item(|json| add_event(json, &mut profile.events, out))?,
                _ => {}
            }
        }
        Ok(())
    }

    /// The index of the sample's path, if it has any frames.
    fn read_sample(&mut self, json: &mut Json<'_>) -> Result<Option<u32>> {
        let mut depth = 0;
        let mut caller = None;
        json.each_item(|json| {
            let frame = read_index(json)?;
            if self.last_sample.get(depth).is_none_or(|last| last.frame != frame) {
                if depth == limits::STACK_DEPTH {
                    return Err(Error::too_deep().at(json.place()));
                }
                let path = self.intern(Path { caller, frame })?;
                self.last_sample.truncate(depth);
                self.last_sample.push(Step { frame, path });
            }
            caller = Some(self.last_sample[depth].path);
            depth += 1;
            Ok(())
        })?;
        Ok(caller)
    }

    fn intern(&mut self, path: Path) -> Result<u32> {
        let index = *self.path_indices.entry(path).or_insert(self.paths.len() as u32);
        if index as usize == self.paths.len() {
            keep(&mut self.paths, path)?;
        }
        Ok(index)
    }
}

/// What is no index becomes one that is out of range.
fn read_index(json: &mut Json<'_>) -> Result<u32> {
    Ok(json.small()?.unwrap_or(u32::MAX))
}

fn read_frame(json: &mut Json<'_>, out: &mut Builder) -> Result<FrameId> {
    let (mut name, mut file, mut line) = (String::new(), None, None);
    if json.object()? {
        while let Some(key) = json.key()? {
            match key {
                b"name" => json.string_into(&mut name)?,
                b"file" => file = json.string()?.map(str::to_owned),
                b"line" => line = json.small()?.filter(|&line| line > 0),
                _ => {}
            }
        }
    }
    // The line is the function's first for some exporters and the running one for others, so it
    // cannot tell namesakes apart.
    let mut frame =
        placed_frame(Symbol { name: &name, file: file.as_deref(), ..Symbol::default() }, out);
    frame.line = line;
    out.check()?;
    Ok(out.frame(frame))
}

fn read_weight(json: &mut Json<'_>, out: &mut Builder) -> Result<Fixed> {
    let weight = json.fixed()?;
    if weight.is_none() {
        let message = "a weight that is not a number was counted as 0";
        out.lose(LossKind::Malformed, message, json.place());
    }
    Ok(weight.unwrap_or_default())
}

fn add_event(json: &mut Json<'_>, events: &mut Vec<Event>, out: &mut Builder) -> Result<()> {
    let Some(event) = read_event(json)? else {
        out.lose(LossKind::Malformed, "skipped an event with no type or no time", json.place());
        return Ok(());
    };
    keep(events, event)
}

fn read_event(json: &mut Json<'_>) -> Result<Option<Event>> {
    let (mut at, mut frame, mut opens) = (None, u32::MAX, None);
    if json.object()? {
        while let Some(key) = json.key()? {
            match key {
                b"at" => at = json.fixed()?,
                b"frame" => frame = read_index(json)?,
                b"type" => {
                    opens = match json.scalar()? {
                        Some(b"O" | b"o") => Some(true),
                        Some(b"C" | b"c") => Some(false),
                        _ => None,
                    }
                }
                _ => {}
            }
        }
    }
    Ok(at.zip(opens).map(|(at, opens)| Event { at, frame, opens }))
}
