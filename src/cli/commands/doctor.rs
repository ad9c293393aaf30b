//! `jitlens doctor`.

mod source;

use std::process::ExitCode;

use jitlens_analysis::doctor::doctor;
use jitlens_model::Result;

use crate::cli::context::Context;
use crate::cli::flags::{Files, RuleFlags};
use crate::cli::inputs::Detail;

/// What is wrong, and what do I do about it?
///
/// Give it a profile and a JIT log of one process, or either alone. Findings are ranked by what
/// they cost, and each has its line, its evidence and a remedy. It also says which checks the input
/// cannot support.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens doctor app.jfr jit.xml
  jitlens doctor jitlens-1            a folder from `jitlens record`
  jitlens doctor v8.log --json")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    #[command(flatten)]
    rules: RuleFlags,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        context.load_rules(&self.rules)?;
        context.detail = Detail::Lines;
        let study = context.open(&self.files.paths)?;
        let mut doctor = doctor(study)?;
        for finding in &mut doctor.findings {
            source::add_line(finding);
        }
        context.show(doctor)
    }
}
