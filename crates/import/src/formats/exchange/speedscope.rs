//! speedscope's own format, from py-spy, rbspy, dotnet-trace, pyinstrument and speedscope's Export
//! button.
//!
//! ```text
//! {"shared": {"frames": [{"name": "main", "file": "a.py", "line": 1}, {"name": "parse"}]},
//!  "profiles": [{"type": "sampled", "name": "thread 1", "unit": "seconds",
//!                "samples": [[0], [0, 1]], "weights": [0.01, 0.02]}]}
//! ```
//!
//! All profiles add up, each as a thread. py-spy writes the frames last, and one for each line of a
//! function. Exporters close frames out of order or not at all, which speedscope itself refuses.

mod document;
mod events;
mod samples;
mod scale;

use jitlens_model::{Builder, Error, Result};

use crate::scan::json::{Json, has_path, may_go_on};
use crate::{Confidence, Importer, Input};
use document::Document;

pub(crate) struct Speedscope;

impl Importer for Speedscope {
    fn name(&self) -> &'static str {
        "speedscope"
    }

    fn title(&self) -> &'static str {
        "a speedscope profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let has_schema =
            has_path(head, &["$schema"]) && memchr::memmem::find(head, b"speedscope.app").is_some();
        let has_frames = has_path(head, &["shared", "frames"]);
        if has_schema || has_frames && has_path(head, &["profiles"]) {
            return Confidence::Certain;
        }
        let in_profile = |key: &&str| has_path(head, &["profiles", key]);
        let keys = ["samples", "weights", "events"];
        Confidence::Likely.when(has_frames && may_go_on(head) || keys.iter().any(in_profile))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut json = Json::new(input)?;
        let mut document = Document::default();
        let outcome = document.read(&mut json, out);
        json.finish(outcome, !document.frames.is_empty() && !document.profiles.is_empty(), out)?;
        if document.profiles.is_empty() {
            return Err(Error::invalid("the profile is empty: it has no samples and no events")
                .with_help("record for longer, or at a higher rate"));
        }
        samples::add_profiles(&document, out)
    }
}
