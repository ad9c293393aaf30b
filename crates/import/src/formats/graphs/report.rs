//! The page that `jitlens report` writes, from any release.
//!
//! ```text
//! <!doctype html>
//! <meta name="generator" content="jitlens report">
//! <script type="text/plain" id="profile">jitlens-profile-v1:H4sIAAAA…</script>
//! ```
//!
//! The first saved profile is the whole input of the report. A comparison has its baseline in a
//! later block.

use bstr::ByteSlice;
use jitlens_model::{Builder, Error, LossKind, Place, Result, Topic, saved};

use crate::scan::markup::opens_html;
use crate::stacks::flame_graph::ANOTHER_GRAPH;
use crate::{Confidence, Importer, Input};

const GENERATOR: &str = r#"content="jitlens report""#;
const BASELINE: &str = r#"id="baseline""#;
/// The generator is named among the first lines.
const SNIFFED_BYTES: usize = 2048;

pub(crate) struct Report;

impl Importer for Report {
    fn name(&self) -> &'static str {
        "report"
    }

    fn title(&self) -> &'static str {
        "a jitlens report"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        let start = &head[..head.len().min(SNIFFED_BYTES)];
        let opens_a_page = |line: &[u8]| opens_html(line.trim_ascii());
        Confidence::Certain.when(start.contains_str(GENERATOR) && start.lines().any(opens_a_page))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let page = input.read_whole()?;
        let Some(start) = page.find(saved::MARKER) else {
            let message =
                "the page holds no saved profile: it is cut, or was saved without its scripts";
            let help = "use the file as `jitlens report` wrote it";
            return Err(Error::invalid(message).with_help(help));
        };
        let mut profile = saved::decode(&page[start..])?;
        let next_page = page[start..].find(GENERATOR).map(|at| start + at);
        if let Some(at) = next_page {
            out.lose(LossKind::Malformed, ANOTHER_GRAPH, Place::Byte(at as u64));
            profile.losses.extend_from_slice(&out.profile().losses);
        }
        // The profile brings the sources that it was read from.
        *out = Builder::default();
        out.absorb(profile, 0)?;
        if page[start..next_page.unwrap_or(page.len())].contains_str(BASELINE) {
            let text = "the report compares two runs, and only the later one was read from it";
            out.note(Topic::Stacks, text);
        }
        Ok(())
    }
}
