//! `jitlens completions`.

use std::process::ExitCode;

use clap_complete::Shell;
use jitlens_model::Result;

use crate::cli::context::Context;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens completions bash -o ~/.local/share/bash-completion/completions/jitlens
  jitlens completions fish -o ~/.config/fish/completions/jitlens.fish")]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context, mut root: clap::Command) -> Result<ExitCode> {
        // The generator panics if a write fails, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut root, "jitlens", &mut script);
        context.write(|out| Ok(out.write_all(&script)?))?;
        Ok(ExitCode::SUCCESS)
    }
}
