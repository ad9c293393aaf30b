//! How the reading of a container ends early.

use jitlens_model::{Builder, Error, LossKind, Place, Result};

pub(super) const HOW_TO_SAVE: &str =
    "after `profile off`, run `p = profile('info'); save('p.mat', 'p', '-v7')`";

/// Why a container could not be read to its end.
pub(super) enum Stop {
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
    /// For when something was read before it, which can be used.
    pub(super) fn report(self, out: &mut Builder) -> Result<()> {
        match self {
            Self::Cut => out.lose_many(LossKind::Cut, "the file ends inside the profile", 1),
            Self::Malformed(place) => {
                let message = "the profile is damaged, and the rest of it was skipped";
                out.lose(LossKind::Malformed, message, place);
            }
            Self::Refused(error) => return Err(error),
        }
        Ok(())
    }

    /// For when nothing was read before it.
    pub(super) fn into_error(self) -> Error {
        match self {
            Self::Cut => nothing_read("cut short"),
            Self::Malformed(place) => nothing_read("damaged").at(place),
            Self::Refused(error) => error,
        }
    }
}

fn nothing_read(what: &str) -> Error {
    Error::invalid(format!("the file is {what} before the first function of a profile"))
        .with_help(HOW_TO_SAVE)
}
