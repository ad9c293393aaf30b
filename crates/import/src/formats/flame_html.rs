//! Not written yet.

use jitlens_model::{Builder, Error, Result};

use crate::{Confidence, Importer, Input};

pub(crate) struct FlameHtml;

impl Importer for FlameHtml {
    fn name(&self) -> &'static str {
        "flame-html"
    }

    fn title(&self) -> &'static str {
        "an async-profiler HTML flame graph"
    }

    fn sniff(&self, _head: &[u8]) -> Confidence {
        Confidence::No
    }

    fn read(&self, _input: &mut Input<'_>, _out: &mut Builder) -> Result<()> {
        Err(Error::invalid("this importer is not written yet"))
    }
}
