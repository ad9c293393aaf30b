//! speedscope's JSON, with frames still as indices.

use foldhash::HashMap;
use jitlens_model::{Builder, Error, FrameId, LossKind, Result, Symbol, limits};

use crate::formats::exchange::pprof::placed_frame;
use crate::scan::columns::keep;
use crate::scan::json::Json;
use crate::scan::weights::Fixed;

/// The index of a caller's path, and of a frame.
type Path = (Option<u32>, u32);

#[derive(Default)]
pub(super) struct Document {
    pub(super) frames: Vec<FrameId>,
    pub(super) profiles: Vec<Profile>,
    /// Each distinct stack of the sampled profiles. A caller comes before its callees.
    pub(super) paths: Vec<Path>,
    path_indices: HashMap<Path, u32>,
    /// The last sample's frames and their paths. The next one shares most of them.
    last_sample: Vec<(u32, u32)>,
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
    pub(super) fn read(&mut self, json: &mut Json<'_>, out: &mut Builder) -> Result<()> {
        if !json.object()? {
            return Ok(());
        }
        while let Some(key) = json.key()? {
            match key {
                b"shared" => json.field("frames", |json| {
                    json.each_item(|json| keep(&mut self.frames, read_frame(json, out)?))
                })?,
                b"profiles" => json.each_item(|json| {
                    let mut profile = Profile::default();
                    let outcome = self.read_profile(json, &mut profile, out);
                    if outcome.is_err() {
                        // Where the file stops, the stated end says nothing of the frames that are
                        // open.
                        profile.end = None;
                    }
                    // A profile that stops before its unit has numbers of no known meaning.
                    if outcome.is_ok() || !profile.unit.is_empty() {
                        keep(&mut self.profiles, profile)?;
                    }
                    outcome
                })?,
                b"exporter" => {
                    json.string()?.into_iter().for_each(|exporter| out.fact("written by", exporter))
                }
                _ => {}
            }
        }
        Ok(())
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
                b"weights" => json.each_item(|json| {
                    let weight = json.fixed()?.unwrap_or_else(|| {
                        let message = "a weight that is not a number was counted as 0";
                        out.lose(LossKind::Malformed, message, json.place());
                        Fixed::default()
                    });
                    keep(&mut profile.weights, weight)
                })?,
                b"events" => json.each_item(|json| match read_event(json)? {
                    Some(event) => keep(&mut profile.events, event),
                    None => {
                        let message = "skipped an event with no type or no time";
                        out.lose(LossKind::Malformed, message, json.place());
                        Ok(())
                    }
                })?,
                _ => {}
            }
        }
        Ok(())
    }

    fn read_sample(&mut self, json: &mut Json<'_>) -> Result<Option<u32>> {
        let (mut depth, mut path) = (0, None);
        json.each_item(|json| {
            let frame = read_index(json)?;
            if self.last_sample.get(depth).is_none_or(|&(last, _)| last != frame) {
                if depth == limits::STACK_DEPTH {
                    return Err(Error::too_deep().at(json.place()));
                }
                let index =
                    *self.path_indices.entry((path, frame)).or_insert(self.paths.len() as u32);
                if index as usize == self.paths.len() {
                    keep(&mut self.paths, (path, frame))?;
                }
                self.last_sample.truncate(depth);
                self.last_sample.push((frame, index));
            }
            path = Some(self.last_sample[depth].1);
            depth += 1;
            Ok(())
        })?;
        Ok(path)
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
    out.check().map(|()| out.frame(frame))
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
