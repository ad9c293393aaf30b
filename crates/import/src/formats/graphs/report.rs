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
use jitlens_model::{Builder, Error, Result, Topic, saved};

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
        let opens_a_page = |line: &[u8]| {
            line.trim_ascii()
                .get(..14)
                .is_some_and(|tag| tag.eq_ignore_ascii_case(b"<!doctype html"))
        };
        Confidence::Certain.when(start.contains_str(GENERATOR) && start.lines().any(opens_a_page))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let page = input.read_whole()?;
        let start = page.find(saved::MARKER).ok_or_else(|| {
            Error::invalid(
                "the page holds no saved profile: it is cut, or was saved without its scripts",
            )
            .with_help("use the file as `jitlens report` wrote it")
        })?;
        let profile = saved::decode(&page[start..])?;
        // The profile brings the sources that it was read from.
        *out = Builder::default();
        out.absorb(profile, 0)?;
        if page[start..].contains_str(BASELINE) {
            out.note(
                Topic::Stacks,
                "the report compares two runs, and only the later one was read from it",
            );
        }
        Ok(())
    }
}
