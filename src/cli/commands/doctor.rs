//! `jitlens doctor`.

use std::process::ExitCode;

use jitlens::doctor::Finding;
use jitlens_model::{Profile, Result};
use jitlens_vm::jvm;

use crate::cli::context::Context;
use crate::cli::flags::{Files, RuleFlags};
use crate::cli::inputs::Detail;
use crate::cli::sources;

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
        let profile = context.open(&self.files.paths)?;
        let mut doctor = profile.doctor()?;
        for finding in &mut doctor.findings {
            add_text(finding, profile.study().profile());
        }
        context.show(doctor)
    }
}

/// Gives a finding the text of its line, if the file is at hand.
fn add_text(finding: &mut Finding, profile: &Profile) {
    let Some(site) = &mut finding.site else { return };
    let name = site.file.clone().or_else(|| finding.function.as_deref().map(jvm::source_file));
    let Some(file) = name.and_then(|name| sources::read(&name, profile)) else { return };
    let Some(line) = file.lines.get((site.line as usize).wrapping_sub(1)) else { return };
    // The start of a minified line would not show the trouble.
    if !line.trim().is_empty() && line.chars().count() < sources::LONGEST_LINE {
        site.source = Some(line.trim().to_owned());
        site.file.get_or_insert(file.path);
    }
}
