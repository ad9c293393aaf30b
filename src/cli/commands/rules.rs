//! `jitlens rules`.

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use jitlens_model::Result;
use jitlens_render::write_json;
use jitlens_vm::BUILT_IN;
use serde_json::json;

use crate::cli::context::Context;

const PREAMBLE: &str = "\
# Rules for `jitlens split --rules FILE`. Yours come before the built-in ones, and the simplest is:
#
#   [[rule]]
#   activity = \"database\"      # a built-in activity, or a name of your own
#   frame = '^org\\.h2\\.'       # a regular expression or a list of them; or `module`, or `thread`
#
# A [[vm]] holds rules that apply only once one of them, or one of its modules, has been seen.
";

/// Print what jitlens knows of each VM, as rules to copy and extend
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jitlens rules hotspot
  jitlens rules v8 -o mine.toml")]
pub(crate) struct Args {
    /// Only the rules of these VMs
    #[arg(value_name = "VM", ignore_case = true, value_parser = names())]
    vms: Vec<String>,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(BUILT_IN.iter().map(|file| file.name))
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<ExitCode> {
        let is_wanted = |name: &str| {
            self.vms.is_empty() || self.vms.iter().any(|vm| vm.eq_ignore_ascii_case(name))
        };
        let mut files = BUILT_IN.iter().filter(|file| is_wanted(file.name));
        context.write(|out| {
            if context.flags.json {
                let files: Vec<_> =
                    files.map(|file| json!({ "name": file.name, "toml": file.text })).collect();
                return Ok(write_json(&json!({ "rules": files }), &[], out)?);
            }
            out.write_all(PREAMBLE.as_bytes())?;
            Ok(files.try_for_each(|file| write!(out, "\n{}", file.text))?)
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
