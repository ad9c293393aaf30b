//! The sections after the data, which say where and how it was recorded.

use bstr::ByteSlice;
use foldhash::HashMap;
use jitlens_model::Nanos;

use super::event::Event;
use crate::scan::binary::Fields;

const BUILD_IDS: u64 = 2;
const HOST: u64 = 3;
const OS_RELEASE: u64 = 4;
const ARCHITECTURE: u64 = 6;
const EVENT_NAMES: u64 = 12;
pub(super) const HARDWARE_TRACE: u64 = 18;
pub(super) const IS_FOLDER: u64 = 24;
const CLOCK_DATA: u64 = 29;

/// In a build id's `misc`: its length follows it.
const HAS_LENGTH: u16 = 1 << 15;
const LONGEST_BUILD_ID: usize = 20;

#[derive(Default)]
pub(super) struct Features {
    /// By path.
    pub(super) build_ids: HashMap<String, Vec<u8>>,
    pub(super) host: Option<String>,
    pub(super) release: Option<String>,
    pub(super) architecture: Option<String>,
    /// What to add to a sample's time to count from 1970.
    pub(super) epoch: Option<Nanos>,
}

impl Features {
    /// `None` if the section is damaged.
    pub(super) fn add(
        &mut self,
        id: u64,
        mut body: Fields<'_>,
        events: &mut [Event],
    ) -> Option<()> {
        match id {
            BUILD_IDS => {
                while !body.rest.is_empty() {
                    body.u32()?;
                    let (misc, size) = (body.u16()?, body.u16()?);
                    let record = body.bytes(size.checked_sub(8)?.into())?;
                    self.add_build_id(misc, body.order.fields(record))?;
                }
            }
            HOST => self.host = Some(string(&mut body)?),
            OS_RELEASE => self.release = Some(string(&mut body)?),
            ARCHITECTURE => self.architecture = Some(string(&mut body)?),
            EVENT_NAMES => {
                let (count, attribute_size) = (body.u32()?, body.u32()?);
                for event in events.iter_mut().take(count as usize) {
                    body.bytes(attribute_size.into())?;
                    let ids = body.u32()?;
                    event.name = Some(string(&mut body)?);
                    body.bytes(u64::from(ids) * 8)?;
                }
            }
            CLOCK_DATA => {
                body.u64()?;
                self.epoch = Some(body.u64()?.wrapping_sub(body.u64()?) as Nanos);
            }
            _ => {}
        }
        Some(())
    }

    pub(super) fn add_build_id(&mut self, misc: u16, mut body: Fields<'_>) -> Option<()> {
        body.u32()?;
        let id = body.bytes(24)?;
        let length = if misc & HAS_LENGTH == 0 { LONGEST_BUILD_ID } else { id[20].into() };
        let id = id.get(..length)?.to_vec();
        self.build_ids.insert(body.text()?.to_str_lossy().into_owned(), id);
        Some(())
    }
}

/// A length, then text that is padded with NULs.
fn string(body: &mut Fields<'_>) -> Option<String> {
    let length = body.u32()?;
    let text = body.order.fields(body.bytes(length.into())?).text()?;
    Some(text.to_str_lossy().into_owned())
}
