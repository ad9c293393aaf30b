//! The `manifest.json` in a folder of `jitlens record`.
//!
//! ```text
//! {"jitlens_manifest": 1, "command": ["npx", "tsc"], "processes": [{"pid": 71, "cpu_ns": 912000000}]}
//! ```
//!
//! The other files of the folder are whole without it, so a damaged one is a loss and no error.

use bstr::ByteSlice;
use jitlens_model::manifest::{self, VERSION};
use jitlens_model::{Builder, Error, LossKind, Place, Result};

use crate::importer::{Confidence, Importer};
use crate::input::Input;
use crate::scan::json::has_path;

pub(crate) struct Manifest;

impl Importer for Manifest {
    fn name(&self) -> &'static str {
        "manifest"
    }

    fn title(&self) -> &'static str {
        "the manifest of a recording"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        Confidence::Certain.when(has_path(head, &["jitlens_manifest"]))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let text = input.read_whole()?;
        let start = text.find_byte(b'{').unwrap_or(0);
        let mut values = serde_json::Deserializer::from_slice(&text[start..]).into_iter();
        let manifest: manifest::Manifest = match values.next() {
            Some(Ok(manifest)) => manifest,
            Some(Err(error)) => {
                let kind = if error.is_eof() { LossKind::Cut } else { LossKind::Malformed };
                let line = text[..start].lines_with_terminator().count() + error.line();
                let message = "the manifest cannot be read, so the processes and their CPU time \
                               are not known";
                out.lose(kind, message, Place::Line(line as u64));
                return Ok(());
            }
            None => return Err(Error::invalid("there is no JSON here").with_help("record again")),
        };
        if manifest.jitlens_manifest > VERSION {
            let version = manifest.jitlens_manifest;
            let message = format!(
                "the manifest has version {version}, and this jitlens reads up to {VERSION}"
            );
            return Err(Error::invalid(message).with_help("install a newer jitlens"));
        }
        out.fact("command", manifest.command.join(" "));
        out.manifest(manifest);
        Ok(())
    }
}
