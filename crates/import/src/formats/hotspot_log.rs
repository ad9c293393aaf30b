//! Not written yet.

use jitlens_model::{Builder, Error, Result};

use crate::{Confidence, Importer, Input};

pub(crate) struct HotSpotLog;

impl Importer for HotSpotLog {
    fn name(&self) -> &'static str {
        "hotspot-log"
    }

    fn title(&self) -> &'static str {
        "a HotSpot compilation log"
    }

    fn sniff(&self, _head: &[u8]) -> Confidence {
        Confidence::No
    }

    fn read(&self, _input: &mut Input<'_>, _out: &mut Builder) -> Result<()> {
        Err(Error::invalid("this importer is not written yet"))
    }
}
