//! Reads one input, with the importer that recognises it.

use std::cmp::Reverse;
use std::io::Read;

use jitlens_model::{Builder, Error, ErrorKind, Profile, Result};

use crate::input::foreign;
use crate::{Confidence, IMPORTERS, Importer, Input, Options};

/// How much of an input the importers see at first.
const SHORT_HEAD: usize = 64 << 10;
/// How much they see if none was sure: a JIT log may follow the program's own output.
const LONG_HEAD: usize = 4 << 20;

/// Reads one input. `path` is only for messages.
pub fn read(path: &str, reader: impl Read + Send, options: &Options) -> Result<Profile> {
    let (profile, _) = read_and_tell(path, reader, options)?;
    Ok(jitlens_link::link_one(profile))
}

/// As [`read`] but not linked, and whether the input is a page or a picture in which jitlens saved
/// a profile.
pub(crate) fn read_and_tell(
    path: &str,
    reader: impl Read + Send,
    options: &Options,
) -> Result<(Profile, bool)> {
    import(path, reader, options).map_err(|error| error.in_file(path))
}

fn import(path: &str, reader: impl Read + Send, options: &Options) -> Result<(Profile, bool)> {
    let mut input = Input::new(reader, options)?;
    refuse_if_empty(&mut input)?;
    let Claim { importer, confidence } = match &options.format {
        Some(name) => Claim { importer: named(name)?, confidence: Confidence::Certain },
        None => recognise(&mut input)?,
    };
    // If a mere guess fails, the file was something else, and that importer's advice would mislead.
    let mut if_wrong = None;
    if confidence == Confidence::Maybe {
        if_wrong = Some(unrecognised(&input.head(SHORT_HEAD)?));
    }
    let mut out = Builder::new(path);
    out.source().format = importer.name().to_owned();
    out.source().title = importer.title().to_owned();
    if let Err(error) = importer.read(&mut input, &mut out) {
        let is_other_format = error.kind() == ErrorKind::Invalid && !error.has_place();
        return Err(input.explain(match if_wrong {
            Some(unknown) if is_other_format => unknown,
            _ => error,
        }));
    }
    input.report_damage(&mut out);
    let is_saved = out.has_absorbed();
    Ok((out.finish()?, is_saved))
}

fn refuse_if_empty(input: &mut Input<'_>) -> Result<()> {
    if input.head(SHORT_HEAD)?.trim_ascii().is_empty() && input.fits_in_head() {
        let help = "a VM writes most recordings as it exits: let the program end by itself, and \
                    record again";
        let error = Error::new(ErrorKind::Unrecognised, "the input is empty").with_help(help);
        return Err(input.explain(error));
    }
    Ok(())
}

fn named(name: &str) -> Result<&'static dyn Importer> {
    match IMPORTERS.iter().find(|importer| importer.name().eq_ignore_ascii_case(name)) {
        Some(&importer) => Ok(importer),
        None => Err(Error::usage(format!("there is no format called `{name}`"))
            .with_help(format!("choose one of {}", format_names()))),
    }
}

/// An importer's belief that an input is in its format.
#[derive(Clone, Copy)]
struct Claim {
    importer: &'static dyn Importer,
    confidence: Confidence,
}

fn recognise(input: &mut Input<'_>) -> Result<Claim> {
    let mut found = claims(&input.head(SHORT_HEAD)?)?;
    let is_sure = found.first().is_some_and(|best| best.confidence > Confidence::Maybe);
    if !is_sure && !input.fits_in_head() {
        found = claims(&input.head(LONG_HEAD)?)?;
    }
    if found.first().is_none_or(|best| best.confidence < Confidence::Likely)
        && let Some(refusal) = foreign::refusal_of_text(&input.head(SHORT_HEAD)?)
    {
        return Err(refusal);
    }
    match &found[..] {
        [best, next, ..] if best.confidence == next.confidence => {
            Err(ambiguous(best, next.importer))
        }
        [best, ..] => Ok(*best),
        [] => {
            let error = unrecognised(&input.head(SHORT_HEAD)?);
            Err(input.explain(error))
        }
    }
}

/// The claims to an input that starts with `head`, surest first.
fn claims(head: &[u8]) -> Result<Vec<Claim>> {
    if let Some(refusal) = foreign::refusal(head) {
        return Err(refusal);
    }
    let mut claims = Vec::new();
    for &importer in IMPORTERS {
        let confidence = importer.sniff(head);
        if confidence > Confidence::No {
            claims.push(Claim { importer, confidence });
        }
    }
    claims.sort_by_key(|claim| Reverse(claim.confidence));
    Ok(claims)
}

fn ambiguous(best: &Claim, other: &dyn Importer) -> Error {
    let one = best.importer;
    let is_guess = best.confidence == Confidence::Maybe;
    let kind = if is_guess { ErrorKind::Unrecognised } else { ErrorKind::Invalid };
    Error::new(kind, format!("this could be {} or {}", one.title(), other.title()))
        .with_help(format!("choose with `--from {}` or `--from {}`", one.name(), other.name()))
}

fn unrecognised(head: &[u8]) -> Error {
    let what = foreign::describe(head);
    let message = format!("not a profile, JIT log or trace in a format that jitlens reads: {what}");
    let names = format_names();
    let help = format!("`jitlens record -- COMMAND` records a good input. The formats are {names}");
    Error::new(ErrorKind::Unrecognised, message).with_help(help)
}

fn format_names() -> String {
    IMPORTERS.iter().map(|importer| importer.name()).collect::<Vec<_>>().join(", ")
}
