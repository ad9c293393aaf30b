//! MAT files of version 5, which is what `save -v6` and `save -v7` write.
//!
//! A struct array is stored element by element. A number's storage need not match its class: MATLAB
//! keeps whole doubles in bytes.

use std::io::Read;

use flate2::bufread::ZlibDecoder;
use jitlens_model::{Error, ErrorKind, limits};

use super::bytes::{Bytes, Storage};
use super::records::{Field, Records, Slot, check_nesting};
use super::stop::{HOW_TO_SAVE, Stop};

pub(super) const HDF5: &[u8] = b"MATLAB 7.3 MAT-file";
const HEADER_BYTES: usize = 128;

const ARRAY: usize = 14;
const COMPRESSED: usize = 15;

const CELL_CLASS: usize = 1;
const STRUCT_CLASS: usize = 2;
const CHAR_CLASS: usize = 4;

pub(super) fn read(data: &[u8], records: &mut Records) -> Result<(), Stop> {
    if data.starts_with(HDF5) {
        let message = "this MAT file is of version 7.3, which is HDF5; jitlens reads the profile \
                       from `save -v7`";
        return Err(Error::new(ErrorKind::Unrecognised, message).with_help(HOW_TO_SAVE).into());
    }
    let mut file = Bytes { data, at: 0, is_big_endian: false };
    file.is_big_endian = file.take(HEADER_BYTES)?.ends_with(b"MI");
    let mut allowance = limits::WHOLE_BYTES;
    let mut outcome = Ok(());
    while !file.rest().is_empty() {
        let start = file;
        let before = records.progress();
        let result = variable(&mut file, &mut allowance, records);
        let is_profile = records.progress() != before;
        match result {
            Err(Stop::Malformed(_)) if is_profile => return Err(start.malformed()),
            Err(stop)
                if is_profile || matches!(stop, Stop::Refused(_)) && records.rows.is_empty() =>
            {
                return Err(stop);
            }
            // Trouble in another variable matters only if no profile turns up.
            Err(_) if file.at > data.len() => outcome = Err(Stop::Cut),
            Err(_) => outcome = Err(start.malformed()),
            Ok(()) => {}
        }
    }
    if records.profiles == 0 { outcome } else { Ok(()) }
}

/// Leaves `file` after the variable, whatever is wrong inside it.
fn variable(
    file: &mut Bytes<'_>,
    allowance: &mut usize,
    records: &mut Records,
) -> Result<(), Stop> {
    let mut inside = *file;
    let tag = file.u32().and_then(|kind| Ok((kind, file.u32()?)));
    let (kind, size) = tag.inspect_err(|_| file.at = usize::MAX)?;
    let packed = &file.rest()[..size.min(file.rest().len())];
    file.at = file.at.saturating_add(size);
    match kind {
        ARRAY => {
            inside.data = &inside.data[..file.at.min(inside.data.len())];
            walk(inside, records)
        }
        COMPRESSED => {
            let (unpacked, is_whole) = unpack(packed, *file, allowance)?;
            if unpacked.is_empty() && is_whole {
                return Ok(());
            }
            walk(file.over(&unpacked), records)?;
            match (is_whole, packed.len() < size) {
                (true, _) => Ok(()),
                (false, true) => Err(Stop::Cut),
                (false, false) => Err(file.malformed()),
            }
        }
        _ => Err(file.malformed()),
    }
}

/// As much as can be unpacked, and whether that is all. It is empty for a variable that cannot hold
/// a profile.
fn unpack(packed: &[u8], order: Bytes<'_>, allowance: &mut usize) -> Result<(Vec<u8>, bool), Stop> {
    /// The array's tag, then its flags' tag, then the flags.
    const CLASS_AT: usize = 16;
    let (mut stream, mut unpacked) = (ZlibDecoder::new(packed), Vec::new());
    let mut is_whole = stream.by_ref().take(CLASS_AT as u64 + 4).read_to_end(&mut unpacked).is_ok();
    let class = Bytes { at: CLASS_AT, ..order.over(&unpacked) }.u32().map(|flags| flags & 0xff);
    if !matches!(class, Ok(CELL_CLASS | STRUCT_CLASS)) {
        return Ok((Vec::new(), is_whole));
    }
    let room = allowance.saturating_sub(unpacked.len());
    is_whole &= stream.take(room as u64).read_to_end(&mut unpacked).is_ok();
    *allowance = allowance.saturating_sub(unpacked.len());
    if *allowance == 0 {
        let limit = limits::WHOLE_BYTES >> 20;
        let message =
            format!("its structs and cells unpack to more than {limit} MiB, which is the limit");
        return Err(Error::limit(message).with_help(HOW_TO_SAVE).into());
    }
    Ok((unpacked, is_whole))
}

/// A cell or a struct array that is being read.
struct Open {
    slot: Slot,
    /// Empty for a cell.
    fields: Vec<Field>,
    /// The current element's.
    record: Option<usize>,
    next: usize,
    values: usize,
}

fn walk(mut bytes: Bytes<'_>, records: &mut Records) -> Result<(), Stop> {
    let mut open = Vec::from_iter(array(&mut bytes, None, records)?);
    while let Some(parent) = open.last_mut() {
        if parent.next == parent.values {
            open.pop();
            continue;
        }
        let field = parent.next.checked_rem(parent.fields.len());
        if field == Some(0) {
            parent.record = records.element(parent.slot)?;
        }
        let slot = field
            .map_or(Slot::default(), |field| records.slot(parent.record, parent.fields[field]));
        parent.next += 1;
        open.extend(array(&mut bytes, Some(slot), records)?);
        check_nesting(open.len())?;
    }
    Ok(())
}

/// Reads a whole array, or the start of one that holds others. A variable has no slot, and goes by
/// its name.
fn array(
    bytes: &mut Bytes<'_>,
    slot: Option<Slot>,
    records: &mut Records,
) -> Result<Option<Open>, Stop> {
    let (ARRAY, size) = (bytes.u32()?, bytes.u32()?) else { return Err(bytes.malformed()) };
    let end = bytes.at.saturating_add(size);
    if size == 0 {
        return Ok(None);
    }
    let class = element(bytes)?.data.u32()? & 0xff;
    if !matches!(class, CELL_CLASS | STRUCT_CLASS | CHAR_CLASS | 6..=15) {
        bytes.at = end.max(bytes.at);
        return Ok(None);
    }
    let mut dimensions = element(bytes)?.data;
    let name = element(bytes)?.data.rest();
    let count = dimensions.elements(dimensions.data.len() / 4)?;
    let slot = slot.unwrap_or_else(|| records.slot(None, Field::named(name)));
    let open =
        |fields: Vec<Field>, values| Ok(Some(Open { slot, fields, record: None, next: 0, values }));
    match class {
        CELL_CLASS => return open(Vec::new(), count),
        STRUCT_CLASS => {
            let width = element(bytes)?.data.u32()?.max(1);
            let names = element(bytes)?.data.rest().chunks(width);
            let fields: Vec<_> = names.map(field_of_padded_name).collect();
            let values = count.saturating_mul(fields.len());
            return open(fields, values);
        }
        _ if count == 0 || slot.record.is_none() => {}
        CHAR_CLASS => records.text(slot, &text(element(bytes)?)),
        _ => {
            let Element { kind, mut data } = element(bytes)?;
            records.number(slot, data.number(storage(kind).ok_or_else(|| bytes.malformed())?)?);
        }
    }
    bytes.take(end.saturating_sub(bytes.at))?;
    Ok(None)
}

fn field_of_padded_name(name: &[u8]) -> Field {
    Field::named(name.split(|&byte| byte == 0).next().unwrap_or(name))
}

struct Element<'a> {
    /// The number of the type that its data is stored as.
    kind: usize,
    data: Bytes<'a>,
}

/// Data of up to four bytes can share eight with its tag.
fn element<'a>(bytes: &mut Bytes<'a>) -> Result<Element<'a>, Stop> {
    let tag = bytes.u32()?;
    let (size, room) = match tag >> 16 {
        0 => bytes.u32().map(|size| (size, size.checked_next_multiple_of(8).unwrap_or(size)))?,
        size @ 1..=4 => (size, 4),
        _ => return Err(bytes.malformed()),
    };
    let data = &bytes.take(room)?[..size];
    Ok(Element { kind: tag & 0xffff, data: bytes.over(data) })
}

fn storage(kind: usize) -> Option<Storage> {
    Some(match kind {
        1 | 3 | 5 => Storage::Signed(1 << (kind / 2)),
        2 | 4 | 6 => Storage::Unsigned(1 << (kind / 2 - 1)),
        7 => Storage::Single,
        9 => Storage::Double,
        12 => Storage::Signed(8),
        13 => Storage::Unsigned(8),
        _ => return None,
    })
}

fn text(Element { kind, mut data }: Element<'_>) -> String {
    const UINT16: usize = 4;
    const UTF16: usize = 17;
    const UTF32: usize = 18;
    match kind {
        UINT16 | UTF16 => {
            let units = std::iter::from_fn(|| Some(data.unsigned(2).ok()? as u16));
            String::from_utf16_lossy(&units.collect::<Vec<_>>())
        }
        UTF32 => std::iter::from_fn(|| char::from_u32(data.u32().ok()? as u32)).collect(),
        _ => String::from_utf8_lossy(data.rest()).into_owned(),
    }
}
