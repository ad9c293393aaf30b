//! `jitlens FILE`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use jitlens::summary::Summary;
use jitlens_model::{Error, Result};

use crate::cli::context::{Context, Opening};
use crate::cli::inputs::Detail;

const ROWS: usize = 6;
/// More paths than this would bury the suggested commands.
const PATHS_SHOWN: usize = 3;

pub(crate) fn run(paths: &[PathBuf], context: &mut Context) -> Result<ExitCode> {
    if paths.is_empty() {
        return Err(Error::usage("no input was named")
            .with_help("name a file or a folder, or `-` for standard input"));
    }
    let summary = of(paths, context)?;
    context.show(summary)
}

pub(crate) fn of(paths: &[PathBuf], context: &mut Context) -> Result<Summary> {
    // The summary lists the losses, so a warning would say them twice on one screen.
    let is_on_screen = std::io::stdout().is_terminal()
        && !context.flags.wants_data()
        && context.output().is_none();
    let opening = if is_on_screen { Opening::Quietly } else { Opening::Usual };
    context.detail = Detail::Lines;
    let profile = context.open_as(paths, opening)?;
    let names: Vec<String> = match paths.len() {
        ..=PATHS_SHOWN => paths.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
        _ => vec!["FILES".to_owned()],
    };
    profile.summary(&names, Some(context.flags.limit.unwrap_or(ROWS)).filter(|&rows| rows > 0))
}
