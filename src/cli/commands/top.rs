//! `jitlens top`.

use std::process::ExitCode;

use clap::ValueEnum;
use jitlens::By;
use jitlens_model::Result;

use crate::cli::context::Context;
use crate::cli::flags::Files;
use crate::cli::inputs::Detail;

/// Which functions are hot?
///
/// Self is the weight of the samples in which a function was running, and total of those in which
/// it was anywhere on the stack. A recursive function counts once a stack.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens top app.cpuprofile
  jitlens top jitlens-1 --by own --own '^com\\.shop'
  jitlens top perf.data --by module
  jitlens top app.jfr --metric alloc --focus '^com\\.shop' -n 40")]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,

    /// What each row is
    #[arg(long, value_enum, default_value = "function")]
    by: Rows,
}

#[derive(Clone, Copy, ValueEnum)]
enum Rows {
    Function,
    /// Your own functions, each with the builtins, standard library and VM work that it calls
    Own,
    Line,
    /// The method's class, or a script's file. For allocations, the class of the objects
    Class,
    /// The method's class, also for allocations
    MethodClass,
    /// A JVM's package, a C++ namespace, an npm package, or the folder of your own scripts
    Package,
    File,
    Module,
    Thread,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let by = match self.by {
            Rows::Function => By::Function,
            Rows::Own => By::Own,
            Rows::Line => By::Line,
            Rows::Class => By::Class,
            Rows::MethodClass => By::MethodClass,
            Rows::Package => By::Package,
            Rows::File => By::File,
            Rows::Module => By::Module,
            Rows::Thread => By::Thread,
        };
        if by == By::Line {
            context.detail = Detail::Lines;
        }
        let profile = context.open(&self.files.paths)?;
        context.show(profile.top_rows(by, context.flags.rows(20))?)
    }
}
