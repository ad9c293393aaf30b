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

use jitlens_model::{Builder, Error, ErrorKind, LossKind, Place, Result, Topic};

use crate::scan::json::has_path;
use crate::scan::lines::{line_starts, lines};
use crate::{Confidence, Importer, Input};
use records::Records;

const HOW_TO_SAVE: &str =
    "after `profile off`, run `p = profile('info'); save('p.mat', 'p', '-v7')`";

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
        let starts_variable = |text| {
            let next = lines(text)
                .skip(1)
                .map(|line| line.text.trim_ascii())
                .find(|line| !line.is_empty());
            next.is_some_and(|line| line.starts_with(b"# type: "))
        };
        match () {
            () if head.starts_with(b"MATLAB 5.0 MAT-file") || head.starts_with(mat::HDF5) => {
                Some(Self::Mat)
            }
            () if head.starts_with(b"Octave-1-") => Some(Self::Binary),
            () if line_starts(head, b"# name: ").take(10).any(starts_variable) => Some(Self::Text),
            () if has_path(head, &["FunctionTable"]) || has_path(head, &["Hierarchical"]) => {
                Some(Self::Json)
            }
            () => None,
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
            stop.report(!records.rows.is_empty(), out)?;
        }
        if records.profiles == 0 {
            return Err(Error::new(
                ErrorKind::Unrecognised,
                "no variable in this Octave or MATLAB file is a profile",
            )
            .with_help(format!("{HOW_TO_SAVE}; iteration times are read from `save -ascii`")));
        }
        if records.profiles > 1 {
            let note =
                "the file holds several profiles and only the first is read; save each by itself";
            out.note(Topic::Stacks, note);
        }
        stacks::build(&records, out)
    }
}

/// Why a container could not be read to its end.
enum Stop {
    Cut,
    Malformed(Place),
    Refused(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl Stop {
    fn report(self, has_data: bool, out: &mut Builder) -> Result<()> {
        let nothing = |what| {
            Error::invalid(format!("the file is {what} before the first function of a profile"))
                .with_help(HOW_TO_SAVE)
        };
        match self {
            Self::Cut if has_data => {
                out.lose_many(LossKind::Cut, "the file ends inside the profile", 1)
            }
            Self::Malformed(place) if has_data => {
                let message = "the profile is damaged, and the rest of it was skipped";
                out.lose(LossKind::Malformed, message, place);
            }
            Self::Cut => return Err(nothing("cut short")),
            Self::Malformed(place) => return Err(nothing("damaged").at(place)),
            Self::Refused(error) => return Err(error),
        }
        Ok(())
    }
}
