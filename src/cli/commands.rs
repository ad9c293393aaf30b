//! One file a command.

pub(crate) mod annotate;
pub(crate) mod callers;
pub(crate) mod check;
pub(crate) mod compiles;
pub(crate) mod completions;
pub(crate) mod convert;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod flame;
pub(crate) mod formats;
pub(crate) mod man;
pub(crate) mod record;
pub(crate) mod report;
pub(crate) mod rules;
pub(crate) mod split;
pub(crate) mod summary;
pub(crate) mod timeline;
pub(crate) mod top;
pub(crate) mod tree;
pub(crate) mod tune;
pub(crate) mod warmup;

use std::process::ExitCode;

use clap::Subcommand;
use jitlens_model::Result;

use super::context::Context;

#[derive(Subcommand)]
pub(crate) enum Command {
    Top(top::Args),
    Tree(tree::Args),
    Callers(callers::Args),
    Flame(flame::Args),
    Split(split::Args),
    Timeline(timeline::Args),
    Compiles(compiles::Args),
    Annotate(annotate::Args),
    Warmup(warmup::Args),
    Doctor(doctor::Args),
    Diff(diff::Args),
    Check(check::Args),
    Convert(convert::Args),
    Report(report::Args),
    Record(record::Args),
    Tune(tune::Args),
    Rules(rules::Args),
    Formats(formats::Args),
    Completions(completions::Args),
    Man(man::Args),
}

impl Command {
    /// For the others, `-o` names something else: an export, a picture or a folder.
    pub(crate) fn writes_answer_to_output(&self) -> bool {
        !matches!(self, Self::Convert(_) | Self::Flame(_) | Self::Report(_) | Self::Record(_))
    }

    /// `definition` gives the whole command line, for the commands that describe it.
    pub(crate) fn run(
        self,
        context: &mut Context,
        definition: fn() -> clap::Command,
    ) -> Result<ExitCode> {
        match self {
            Self::Top(args) => args.run(context),
            Self::Tree(args) => args.run(context),
            Self::Callers(args) => args.run(context),
            Self::Flame(args) => args.run(context),
            Self::Split(args) => args.run(context),
            Self::Timeline(args) => args.run(context),
            Self::Compiles(args) => args.run(context),
            Self::Annotate(args) => args.run(context),
            Self::Warmup(args) => args.run(context),
            Self::Doctor(args) => args.run(context),
            Self::Diff(args) => args.run(context),
            Self::Check(args) => args.run(context),
            Self::Convert(args) => args.run(context),
            Self::Report(args) => args.run(context),
            Self::Record(args) => args.run(context),
            Self::Tune(args) => args.run(context),
            Self::Rules(args) => args.run(context),
            Self::Formats(args) => args.run(context),
            Self::Completions(args) => args.run(context, definition()),
            Self::Man(args) => args.run(context, definition()),
        }
    }
}
