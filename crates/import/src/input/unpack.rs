//! gzip and zstd, told by their magic numbers.

use std::io::{self, BufReader, Cursor, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use flate2::bufread::MultiGzDecoder;
use jitlens_model::{Error, LossKind, limits};

pub(super) type Stream<'a> = Box<dyn Read + Send + 'a>;

/// Why a compressed stream broke off. What came before is still good, so that is a loss and not an
/// error.
pub(super) struct Damage {
    pub(super) kind: LossKind,
    pub(super) message: String,
}

impl Damage {
    fn of(error: &io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof {
            Self { kind: LossKind::Cut, message: "the compressed data is cut short".to_owned() }
        } else {
            let message = format!("the compressed data is damaged ({error})");
            Self { kind: LossKind::Malformed, message }
        }
    }
}

/// Where a decoder, which is out of reach inside the stream, leaves word of its damage.
pub(super) type DamageReport = Arc<OnceLock<Damage>>;

/// A file can be packed twice: pprof's gzip inside a CI artifact's, say.
const MOST_LAYERS: usize = 2;

/// The unpacked bytes of `reader`, or its own if it is not compressed.
pub(super) fn unpack(reader: Stream<'_>, damage: DamageReport) -> io::Result<Stream<'_>> {
    let packed = Arc::new(AtomicU64::new(0));
    let mut stream: Stream<'_> = Box::new(Counted { reader, count: packed.clone() });
    for _ in 0..MOST_LAYERS {
        let mut magic = Vec::new();
        stream.by_ref().take(4).read_to_end(&mut magic)?;
        let whole = Cursor::new(magic.clone()).chain(stream);
        let buffered = |whole| BufReader::with_capacity(64 << 10, whole);
        let decoder: Stream<'_> = match magic[..] {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(buffered(whole))),
            // The second is a skippable frame, with which `pzstd` starts.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                let mut decoder = zstd::Decoder::with_buffer(buffered(whole))?;
                decoder.window_log_max(limits::WHOLE_BYTES.ilog2())?;
                Box::new(decoder)
            }
            _ => return Ok(Box::new(whole)),
        };
        stream = Box::new(Unpacked {
            decoder: Some(decoder),
            packed: packed.clone(),
            size: 0,
            damage: damage.clone(),
        });
    }
    Ok(stream)
}

/// Counts the bytes that are read through it.
struct Counted<'a> {
    reader: Stream<'a>,
    count: Arc<AtomicU64>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.count.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

/// A decoder's output. It ends quietly at damage, and refuses a compression bomb.
struct Unpacked<'a> {
    /// `None` once it has failed.
    decoder: Option<Stream<'a>>,
    /// How many bytes of the file itself have been read.
    packed: Arc<AtomicU64>,
    /// How many bytes have come out.
    size: u64,
    damage: DamageReport,
}

impl Read for Unpacked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(decoder) = &mut self.decoder else { return Ok(0) };
        let count = match decoder.read(buffer) {
            Ok(count) => count,
            Err(error) if is_from_below(&error) => return Err(error),
            Err(error) => {
                self.decoder = None;
                self.damage.get_or_init(|| Damage::of(&error));
                0
            }
        };
        self.size += count as u64;
        if self.size > limits::UNPACK_ALLOWANCE
            && self.size / limits::UNPACK_RATIO > self.packed.load(Relaxed)
        {
            return Err(io::Error::other(ratio_exceeded()));
        }
        Ok(count)
    }
}

/// Whether a decoder only hands on an error of the system, or of another layer's limit.
fn is_from_below(error: &io::Error) -> bool {
    error.raw_os_error().is_some() || error.get_ref().is_some_and(|inner| inner.is::<Error>())
}

fn ratio_exceeded() -> Error {
    let ratio = limits::UNPACK_RATIO;
    Error::limit(format!("it unpacks to over {ratio} times its size, which is the limit"))
        .with_help("if the file is real, unpack it into a pipe: `zstd -dc FILE | jitlens -`")
}
