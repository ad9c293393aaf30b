//! The value of `profile("info")` in Octave or MATLAB, as `save` or `jsonencode` wrote it.
//!
//! ```text
//! {"FunctionTable": [{"FunctionName": "solve", "TotalTime": 0.5}, …],
//!  "Hierarchical": {"Index": 1, "SelfTime": 0.5, "NumCalls": 1, "Children": […]}}
//! ```
//!
//! Octave's has a true call tree, and its table's `TotalTime` is self time. MATLAB's has no
//! `Hierarchical`: its table is a call graph, and `TotalTime` is inclusive. In every container an
//! array of one is written as its only element.

mod bytes;
mod jsonencode;
mod mat;
mod native;
mod records;
mod stacks;
mod stop;

use jitlens_model::{Builder, Error, ErrorKind, Result, Topic};

use crate::scan::json::has_path;
use crate::scan::lines::{line_starts, lines};
use crate::{Confidence, Importer, Input};
use records::Records;
use stop::{HOW_TO_SAVE, Stop};

pub(crate) struct Octave;

#[derive(Clone, Copy)]
enum Container {
    Text,
    Binary,
    Mat,
    Json,
}

impl Container {
    fn of(head: &[u8]) -> Option<Self> {
        if head.starts_with(b"MATLAB 5.0 MAT-file") || head.starts_with(mat::HDF5) {
            Some(Self::Mat)
        } else if head.starts_with(b"Octave-1-") {
            Some(Self::Binary)
        } else if line_starts(head, b"# name: ").take(10).any(has_type_on_next_line) {
            Some(Self::Text)
        } else if has_path(head, &["FunctionTable"]) || has_path(head, &["Hierarchical"]) {
            Some(Self::Json)
        } else {
            None
        }
    }
}

impl Importer for Octave {
    fn name(&self) -> &'static str {
        "octave-profile"
    }

    fn title(&self) -> &'static str {
        "an Octave profile"
    }

    fn sniff(&self, head: &[u8]) -> Confidence {
        Confidence::Certain.when(Container::of(head).is_some())
    }

    fn read(&self, input: &mut Input<'_>, out: &mut Builder) -> Result<()> {
        let mut records = Records::default();
        let outcome = match Container::of(&input.head(0)?).unwrap_or(Container::Text) {
            Container::Text => native::read_text(&input.read_whole()?, &mut records),
            Container::Binary => native::read_binary(&input.read_whole()?, &mut records),
            Container::Mat => mat::read(&input.read_whole()?, &mut records),
            Container::Json => jsonencode::read(input, &mut records, out).map_err(Stop::Refused),
        };
        if let Err(stop) = outcome {
            if records.rows.is_empty() {
                return Err(stop.into_error());
            }
            stop.report(out)?;
        }
        if records.profiles == 0 {
            let message = "no variable in this Octave or MATLAB file is a profile";
            let help = format!("{HOW_TO_SAVE}; iteration times are read from `save -ascii`");
            return Err(Error::new(ErrorKind::Unrecognised, message).with_help(help));
        }
        if records.profiles > 1 {
            let note =
                "the file holds several profiles and only the first is read; save each by itself";
            out.note(Topic::Stacks, note);
        }
        stacks::build(&records, out)
    }
}

fn has_type_on_next_line(text: &[u8]) -> bool {
    let mut rest = lines(text).skip(1).map(|line| line.text.trim_ascii());
    rest.find(|line| !line.is_empty()).is_some_and(|line| line.starts_with(b"# type: "))
}
