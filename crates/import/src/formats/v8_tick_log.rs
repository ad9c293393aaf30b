//! Not written yet.

use jitlens_model::{Builder, Error, Result};

use crate::{Confidence, Importer, Input};

pub(crate) struct V8TickLog;

impl Importer for V8TickLog {
    fn name(&self) -> &'static str {
        "v8-tick-log"
    }

    fn title(&self) -> &'static str {
        "a V8 tick log"
    }

    fn sniff(&self, _head: &[u8]) -> Confidence {
        Confidence::No
    }

    fn read(&self, _input: &mut Input<'_>, _out: &mut Builder) -> Result<()> {
        Err(Error::invalid("this importer is not written yet"))
    }
}
