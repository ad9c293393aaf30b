//! The trait that each format implements, and the choice among them.

use std::io::Read;

use jitlens_model::{Builder, Error, ErrorKind, Profile, Result};

use crate::input::foreign;
use crate::{IMPORTERS, Input};

/// Sniffing sees the first size, and the second if nobody is sure: a JIT log may follow the
/// program's own output.
const HEAD_BYTES: [usize; 2] = [64 << 10, 4 << 20];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    No,
    /// The text fits, but so would a program's own output. A longer head is looked at before this
    /// is accepted.
    Maybe,
    /// The text fits a format that has no mark of its own, such as folded stacks.
    Plausible,
    /// Records of this format are there.
    Likely,
    /// The format's magic number or header is there.
    Certain,
}

impl Confidence {
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::No }
    }
}

pub trait Importer: Sync {
    /// What `--from` takes.
    fn name(&self) -> &'static str;

    /// The format in words, for messages.
    fn title(&self) -> &'static str;

    /// `head` is the start of the input, and may stop anywhere. Every importer sees every file, so
    /// this must be quick.
    fn sniff(&self, head: &[u8]) -> Confidence;

    /// Uses what can be used and records the rest as losses. An error means that nothing usable is
    /// there.
    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()>;
}

#[derive(Clone, Debug)]
pub struct Options {
    /// An importer's name, in place of recognising the format.
    pub format: Option<String>,
    /// Neither this nor `block_bytes` changes any result.
    pub threads: usize,
    pub block_bytes: usize,
    /// If false, an importer may leave JIT events without their function. Finding it is much of
    /// the cost of a long log.
    pub names_events: bool,
}

impl Default for Options {
    fn default() -> Self {
        // A block stays in the cache of the core that read it.
        Self { format: None, threads: 0, block_bytes: 256 << 10, names_events: true }
    }
}

impl Options {
    /// `threads`, or one for each core if that is 0.
    pub(crate) fn thread_count(&self) -> usize {
        // Reading and merging take turns, so more threads than this only wait.
        const MOST_USEFUL: usize = 16;
        match self.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from).min(MOST_USEFUL),
            threads => threads,
        }
    }
}

/// Reads one input. `path` is only for messages.
pub fn read(path: &str, reader: impl Read + Send, options: &Options) -> Result<Profile> {
    read_and_tell(path, reader, options).map(|(profile, _)| jitlens_link::link_one(profile))
}

/// As [`read`] but not linked, and whether the input is a page or a picture in which jitlens saved a profile.
pub(crate) fn read_and_tell(
    path: &str,
    reader: impl Read + Send,
    options: &Options,
) -> Result<(Profile, bool)> {
    let read = || {
        let mut input = Input::new(reader, options)?;
        let importer = choose(&mut input, options.format.as_deref())?;
        let mut out = Builder::new(path);
        out.source().format = importer.name().to_owned();
        out.source().title = importer.title().to_owned();
        importer.read(&mut input, &mut out).map_err(|error| input.explain(error))?;
        input.report_damage(&mut out);
        let is_saved = out.has_absorbed();
        out.finish().map(|profile| (profile, is_saved))
    };
    read().map_err(|error: Error| error.in_file(path))
}

fn choose(input: &mut Input<'_>, format: Option<&str>) -> Result<&'static dyn Importer> {
    if input.head(HEAD_BYTES[0])?.trim_ascii().is_empty() && input.fits_in_head() {
        let empty = Error::new(ErrorKind::Unrecognised, "the input is empty").with_help(
            "a VM writes most recordings as it exits: let the program end by itself, and record \
             again",
        );
        return Err(input.explain(empty));
    }
    if let Some(name) = format {
        return IMPORTERS
            .iter()
            .copied()
            .find(|importer| importer.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                Error::usage(format!("there is no format called `{name}`"))
                    .with_help(format!("choose one of {}", names()))
            });
    }
    let mut claims = Vec::new();
    for size in HEAD_BYTES {
        let head = input.head(size)?;
        if let Some(refusal) = foreign::refusal(&head) {
            return Err(refusal);
        }
        claims = IMPORTERS.iter().map(|&importer| (importer.sniff(&head), importer)).collect();
        claims.sort_by_key(|&(confidence, _)| std::cmp::Reverse(confidence));
        if claims[0].0 > Confidence::Maybe || input.fits_in_head() {
            break;
        }
    }
    match claims[..] {
        [(best, one), (next, other), ..] if best == next && best > Confidence::No => {
            let message = format!("this could be {} or {}", one.title(), other.title());
            let help = format!("choose with `--from {}` or `--from {}`", one.name(), other.name());
            Err(Error::invalid(message).with_help(help))
        }
        [(best, importer), ..] if best > Confidence::No => Ok(importer),
        _ => {
            let what = foreign::describe(&input.head(HEAD_BYTES[0])?);
            let help = format!(
                "`jitlens record -- COMMAND` records a good input. The formats are {}",
                names()
            );
            let message =
                format!("not a profile, JIT log or trace in a format that jitlens reads: {what}");
            Err(input.explain(Error::new(ErrorKind::Unrecognised, message).with_help(help)))
        }
    }
}

fn names() -> String {
    IMPORTERS.iter().map(|importer| importer.name()).collect::<Vec<_>>().join(", ")
}
