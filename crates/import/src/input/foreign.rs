//! Files that people take for a profile, and what to use in their place.

use bstr::ByteSlice;
use jitlens_model::{Error, ErrorKind};

use super::text::is_text;

const UNPACK: &str = "unpack it first; jitlens itself reads only gzip and zstd";
const RECORD: &str = "`jitlens record -- COMMAND` records a program";
const TO_PPROF: &str = "convert it with `pprof -proto PROGRAM FILE > out.pb.gz`";
const PICTURE: &str =
    "a picture holds no stacks: use the flame graph's SVG, or the recording behind it";

/// A file's first bytes, what it is, and the remedy.
const MAGIC: &[(&[u8], &str, &str)] = &[
    (
        b"PERFILE2",
        "a binary perf.data recording",
        "give the `jitlens` command its path, or read the output of `perf script`",
    ),
    (b"\x7fELF", "a program or a core dump", RECORD),
    (b"\xca\xfe\xba\xbe", "a Java class or a macOS program", RECORD),
    (b"\x89PNG", "a PNG picture", PICTURE),
    (b"\xff\xd8\xff", "a JPEG picture", PICTURE),
    (b"%PDF-", "a PDF document", PICTURE),
    (b"PK\x03\x04", "a zip archive or a jar", UNPACK),
    (b"\xfd7zXZ\0", "an xz archive", UNPACK),
    (b"7z\xbc\xaf", "a 7-Zip archive", UNPACK),
    (b"BZh91AY", "a bzip2 archive", UNPACK),
    (b"\x04\x22\x4d\x18", "an LZ4 archive", UNPACK),
    (b"\x89HDF\r\n", "an HDF5 file", "save the profile again with `save -v7`"),
    (
        b"DTiJ",
        "a jitdump file",
        "join it to its recording with `perf inject --jit`, and read the result",
    ),
    (b"SIMPLEPERF", "simpleperf's binary report", "print it as text with `report_sample.py`"),
    (b"Nettrace", "a .NET trace", "convert it with `dotnet-trace convert --format speedscope`"),
    (b"heap profile:", "a legacy pprof heap profile, with addresses only", TO_PPROF),
    (b"heap_v2", "a legacy pprof heap profile, with addresses only", TO_PPROF),
    (b"--- contention", "a legacy pprof contention profile, with addresses only", TO_PPROF),
    (b"goroutine profile:", "a legacy pprof goroutine profile", TO_PPROF),
    (b"\0\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", "a gperftools CPU profile", TO_PPROF),
    (b"{\"snapshot\":", "a V8 heap snapshot", "record CPU time with `node --cpu-prof`"),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with `git lfs pull`"),
];

/// The error for a file that is certainly something else.
pub(crate) fn refusal(head: &[u8]) -> Option<Error> {
    let (what, help) = match MAGIC.iter().find(|(magic, ..)| head.starts_with(magic)) {
        Some(&(_, what, help)) => (what, help),
        None if is_tar(head) => ("a tar archive", UNPACK),
        None => return None,
    };
    let message = format!("this is {what}, not a profile that can be read");
    Some(Error::new(ErrorKind::Unrecognised, message).with_help(help))
}

/// A tar archive's magic number follows its first file's name, which is padded with zeros.
fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar") && head[..257].contains(&0)
}

/// Whether every other byte is zero, from the one at `start`.
fn has_alternate_zeros(head: &[u8], start: usize) -> bool {
    head.iter().skip(start).step_by(2).take(32).all(|&byte| byte == 0)
}

/// What can be said of a file that no importer claims.
pub(crate) fn describe(head: &[u8]) -> String {
    if head.len() > 4 && has_alternate_zeros(head, 0) != has_alternate_zeros(head, 1) {
        return "it looks like UTF-16 with no byte-order mark; save it as UTF-8".to_owned();
    }
    if !is_text(head) {
        return "it is binary data".to_owned();
    }
    let line = head.trim_ascii_start().lines().next().unwrap_or_default();
    format!("it is text that starts `{}`", line.chars().take(60).collect::<String>())
}
