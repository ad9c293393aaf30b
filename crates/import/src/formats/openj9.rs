//! Not written yet.

use jitlens_model::{Builder, Error, Result};

use crate::{Confidence, Importer, Input};

pub(crate) struct OpenJ9;

impl Importer for OpenJ9 {
    fn name(&self) -> &'static str {
        "openj9-vlog"
    }

    fn title(&self) -> &'static str {
        "an OpenJ9 verbose JIT log"
    }

    fn sniff(&self, _head: &[u8]) -> Confidence {
        Confidence::No
    }

    fn read(&self, _input: &mut Input<'_>, _out: &mut Builder) -> Result<()> {
        Err(Error::invalid("this importer is not written yet"))
    }
}
