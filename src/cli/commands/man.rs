//! `jitlens man`.

use std::process::ExitCode;

use clap_mangen::Man;
use jitlens_model::{Error, Result};

use crate::cli::context::Context;
use crate::cli::output;

/// Print a man page, or write them all into a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens man split | man -l -
  jitlens man -o ~/.local/share/man/man1")]
pub(crate) struct Args {
    /// The command whose page to print [default: jitlens itself, or all if -o is a folder]
    command: Option<String>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context, root: clap::Command) -> Result<ExitCode> {
        let mut root = root.disable_help_subcommand(true);
        root.build();
        let command = match &self.command {
            Some(name) => root.find_subcommand(name).ok_or_else(|| {
                Error::usage(format!("there is no command `{name}`"))
                    .with_help("`jitlens --help` lists the commands")
            })?,
            None => &root,
        };
        match context.output().filter(|path| path.is_dir()) {
            Some(folder) => {
                for page in
                    [command].into_iter().chain(command.get_subcommands()).cloned().map(Man::new)
                {
                    output::write(Some(&folder.join(page.get_filename())), |out| {
                        Ok(page.render(out)?)
                    })?;
                }
            }
            None => context.write(|out| Ok(Man::new(command.clone()).render(out)?))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
