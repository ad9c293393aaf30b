//! The Firefox Profiler's two formats: processed, from samply, Vernier and the profiler's download
//! button, and gecko, from Firefox itself and `perf script report gecko`.
//!
//! ```text
//! {"meta": {"preprocessedProfileVersion": 49},
//!  "threads": [{"name": "main", "samples": {"stack": [1, null], "time": [0, 1]},
//!               "stackTable": {"frame": [0, 1], "prefix": [null, 0]},
//!               "frameTable": {"func": [0, 1]}, "funcTable": {"name": [0, 1]},
//!               "stringArray": ["main", "parse"]}]}
//! ```
//!
//! Both change several times a year, so each table and column is looked for wherever it may be,
//! whatever the version. Gecko's child processes are whole profiles, each with its own start, and
//! often hold most of the samples.

mod categories;
mod document;
mod location;
mod samples;
mod stacks;
mod table;

use jitlens_model::{Builder, Error, Result};

use crate::scan::json::{Json, has_path};
use crate::{Confidence, Importer, Input};
use document::Process;
use samples::add_processes;

pub(crate) struct Firefox;

impl Importer for Firefox {
    fn name(&self) -> &'static str {
        "firefox"
    }

    fn title(&self) -> &'static str {
        "a Firefox Profiler profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        const MARKS: [&[&str]; 6] = [
            &["profile", "meta", "preprocessedProfileVersion"],
            &["profile", "meta", "stackwalk"],
            &["profile", "threads", "samples"],
            &["profile", "threads", "frameTable"],
            &["profile", "libs", "breakpadId"],
            &["profile", "shared", "stringArray"],
        ];
        // Old developer tools put the whole document under `profile`.
        let has = |path: &[&str]| has_path(head, &path[1..]) || has_path(head, path);
        if is_binary(head)
            || MARKS.into_iter().any(has)
            || has(&["profile", "meta"]) && has(&["profile", "threads"])
        {
            return Confidence::Certain;
        }
        Confidence::Maybe.when(has_path(head, &["allocations", "sites"]))
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        if is_binary(&input.head(8)?) {
            let message =
                "this is the Firefox Profiler's binary container (.jslb), which is not read";
            let help = "save the profile as JSON, with a name that ends in `.json` or `.json.gz`";
            return Err(Error::invalid(message).with_help(help));
        }
        let mut json = Json::new(input)?;
        let mut processes = Vec::new();
        let outcome = document::read(&mut json, &mut processes, out);
        json.finish(outcome, processes.iter().any(Process::has_named_samples), out)?;
        if processes.iter().all(|process| process.sampled_threads().next().is_none()) {
            return Err(Error::invalid("the profile is empty: no thread has samples")
                .with_help("record for longer; markers and counters are not read"));
        }
        add_processes(&processes, out)
    }
}

fn is_binary(head: &[u8]) -> bool {
    head.get(2..6) == Some(b"JSLB") && !head[0].is_ascii()
}
