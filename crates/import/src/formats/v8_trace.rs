//! Not written yet.

use jitlens_model::{Builder, Error, Result};

use crate::{Confidence, Importer, Input};

pub(crate) struct V8Trace;

impl Importer for V8Trace {
    fn name(&self) -> &'static str {
        "v8-trace"
    }

    fn title(&self) -> &'static str {
        "a V8 optimisation trace"
    }

    fn sniff(&self, _head: &[u8]) -> Confidence {
        Confidence::No
    }

    fn read(&self, _input: &mut Input<'_>, _out: &mut Builder) -> Result<()> {
        Err(Error::invalid("this importer is not written yet"))
    }
}
