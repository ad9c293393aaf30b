//! Not written yet.

use jitlens_model::{Builder, Error, Result};

use crate::{Confidence, Importer, Input};

pub(crate) struct Speedscope;

impl Importer for Speedscope {
    fn name(&self) -> &'static str {
        "speedscope"
    }

    fn title(&self) -> &'static str {
        "a speedscope profile"
    }

    fn sniff(&self, _head: &[u8]) -> Confidence {
        Confidence::No
    }

    fn read(&self, _input: &mut Input<'_>, _out: &mut Builder) -> Result<()> {
        Err(Error::invalid("this importer is not written yet"))
    }
}
