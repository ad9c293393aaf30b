//! Files that people take for a profile, and what to use in their place.

use bstr::ByteSlice;
use jitlens_model::{Error, ErrorKind};

use super::text::is_text;
use crate::scan::json::{has_path, starts_with_document};

const UNPACK: &str = "unpack it first; jitlens itself reads only gzip and zstd";
const RECORD: &str = "`jitlens record -- COMMAND` records a program";
const WITH_PERF_DATA: &str = "give it together with the perf.data of its run";
const TO_PPROF: &str = "convert it with `pprof -proto PROGRAM FILE > out.pb.gz`";
const TO_SPEEDSCOPE: &str = "convert it with `dotnet-trace convert --format speedscope`";
const PERF: &str = "record the program with `perf record -g`, or with `jitlens record`";
const EXPORT: &str = "export it from its own tool as folded stacks, pprof or speedscope";
const SNAPSHOT: &str = "Chrome's DevTools opens it; jitlens reads a sampled `.heapprofile`";
const PICTURE: &str =
    "a picture holds no stacks: use the flame graph's SVG, or the recording behind it";

/// A file's first bytes, what it is, and the remedy.
const MAGIC: &[(&[u8], &str, &str)] = &[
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
    (b"DTiJ", "a jitdump, with code and no samples", WITH_PERF_DATA),
    (b"JiTD", "a jitdump, with code and no samples", WITH_PERF_DATA),
    (b"SIMPLEPERF", "simpleperf's binary report", "print it as text with `report_sample.py`"),
    (b"\x14\0\0\0!FastSerialization", "a .netperf trace of .NET Core 2", TO_SPEEDSCOPE),
    (b"gmon\x01\0\0\0", "gprof's raw profile", PERF),
    (b"NYTProf ", "a Devel::NYTProf profile", "`nytprofcg` converts it to callgrind's format"),
    (b"memray\0", "a Memray capture", "`memray transform` and `memray flamegraph` read it"),
    (b"SQLite format 3\0", "an SQLite database", EXPORT),
    (b"--- heapz", "a legacy pprof heap profile of Java", TO_PPROF),
    (b"--- threadz", "a legacy pprof thread profile", TO_PPROF),
    (b"heap profile:", "a legacy pprof heap profile, with addresses only", TO_PPROF),
    (b"heap_v2", "a legacy pprof heap profile, with addresses only", TO_PPROF),
    (b"--- contention", "a legacy pprof contention profile, with addresses only", TO_PPROF),
    (b"goroutine profile:", "a legacy pprof goroutine profile", TO_PPROF),
    (b"\0\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", "a gperftools CPU profile", TO_PPROF),
    (b"{\"snapshot\":", "a V8 heap snapshot", SNAPSHOT),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with `git lfs pull`"),
];

/// A key at the top of a JSON document, what it is, and the remedy.
const KEYS: &[(&str, &str, &str)] = &[
    ("dhatFileVersion", "a DHAT heap profile", "Valgrind's `dh_view.html` shows it"),
    ("gc_samples", "a stackprof profile", "`stackprof --stackcollapse DUMP` writes folded stacks"),
    ("snapshot", "a V8 heap snapshot", SNAPSHOT),
    (
        "frame_records",
        "a pyinstrument session",
        "convert it with `pyinstrument --load FILE -r speedscope`",
    ),
    ("root_frame", "pyinstrument's JSON", "record with `pyinstrument -r speedscope`"),
    ("elapsed_time_sec", "a Scalene profile", "record with `py-spy record -f speedscope`"),
    ("cost_centres", "a GHC profile", "speedscope opens it, and exports its own format"),
];

/// Words that are all near the start of another tool's report, what it is, and the remedy.
const REPORTS: &[(&[&str], &str, &str)] = &[
    (
        &["Time and Allocation Profiling Report"],
        "a GHC profile",
        "`ghc-prof-flamegraph` converts it to a flame graph",
    ),
    (
        &["Function Stack", "CPU Time"],
        "a VTune report",
        "FlameGraph's `stackcollapse-vtune.pl` converts it to folded stacks",
    ),
    (
        &["Benchmark  ", " Mode  ", " Score ", " Units"],
        "JMH's table of results",
        "run JMH with `-rf json`",
    ),
    (&["Flat profile:", "cumulative"], "gprof's report", PERF),
    (
        &["# Overhead ", "# Samples: "],
        "the output of `perf report`",
        "give the perf.data, or the output of `perf script`",
    ),
    (&["Performance counter stats for"], "the output of `perf stat`", PERF),
    (
        &[" function calls ", "ncalls  tottime"],
        "cProfile's printed table",
        "record with `python -m cProfile -o out.prof`",
    ),
    (
        &["[Summary]:", "ticks  total  nonlib"],
        "the output of `--prof-process`",
        "give the `isolate-*.log` itself",
    ),
    (&["time_unit: ", "mem_heap_B="], "a Massif heap profile", "`ms_print` shows it"),
    (
        &["Full thread dump"],
        "a Java thread dump",
        "FlameGraph's `stackcollapse-jstack.pl` converts it to folded stacks",
    ),
    (
        &["Analysis of sampling ", "Call graph:"],
        "the report of macOS's `sample`",
        "FlameGraph's `stackcollapse-sample.awk` converts it to folded stacks",
    ),
];

/// The error for another tool's text. Its marks could also stand among a log's lines, so ask only
/// when no importer is sure.
pub(crate) fn refusal_of_text(head: &[u8]) -> Option<Error> {
    const START_BYTES: usize = 8 << 10;
    if starts_with_document(head) {
        let &(_, what, help) = KEYS.iter().find(|(key, ..)| has_path(head, &[key]))?;
        return Some(not_read(what, help));
    }
    let start = &head[..head.len().min(START_BYTES)];
    let has_all = |marks: &[&str]| marks.iter().all(|mark| start.contains_str(mark));
    let &(_, what, help) = REPORTS.iter().find(|(marks, ..)| has_all(marks))?;
    Some(not_read(what, help))
}

fn not_read(what: &str, help: &str) -> Error {
    let message = format!("this is {what}, which jitlens does not read");
    Error::new(ErrorKind::Unrecognised, message).with_help(help)
}

/// The error for a file that is certainly something else.
pub(crate) fn refusal(head: &[u8]) -> Option<Error> {
    let (what, help) = match MAGIC.iter().find(|(magic, ..)| head.starts_with(magic)) {
        Some(&(_, what, help)) => (what, help),
        None if is_tar(head) => ("a tar archive", UNPACK),
        None => return None,
    };
    Some(not_read(what, help))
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
    if starts_with_document(head) {
        let start: String = head.trim_ascii_start().chars().take(200).collect();
        let words: String = start.split_whitespace().flat_map(str::chars).take(60).collect();
        return format!("it is JSON that starts `{words}`");
    }
    let line = head.trim_ascii_start().lines().next().unwrap_or_default();
    format!("it is text that starts `{}`", line.chars().take(60).collect::<String>())
}
