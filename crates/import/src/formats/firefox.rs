//! Not written yet.

use jitlens_model::{Builder, Error, Result};

use crate::{Confidence, Importer, Input};

pub(crate) struct Firefox;

impl Importer for Firefox {
    fn name(&self) -> &'static str {
        "firefox"
    }

    fn title(&self) -> &'static str {
        "a Firefox Profiler profile"
    }

    fn sniff(&self, _head: &[u8]) -> Confidence {
        Confidence::No
    }

    fn read(&self, _input: &mut Input<'_>, _out: &mut Builder) -> Result<()> {
        Err(Error::invalid("this importer is not written yet"))
    }
}
