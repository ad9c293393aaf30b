//! Every format, saved as people really save it, gives the very same profile.

use crate::support::samples::{SampleFile, assert_for_all, gzip, read, sample_files};
use crate::support::{Scratch, assert_has};
use jitlens_import::{Confidence, IMPORTERS, Options};
use jitlens_model::{Profile, Result};

fn difference(how: &str, clean: &Profile, other: Result<Profile>) -> Option<String> {
    match other {
        Ok(other) if other == *clean => None,
        Ok(other) => Some(format!("{how}: another result, with the losses {:?}", other.losses)),
        Err(error) => Some(format!("{how}: {error}")),
    }
}

fn differences(
    file: &SampleFile,
    variants: impl IntoIterator<Item = (&'static str, Vec<u8>)>,
) -> Vec<String> {
    let clean = read(&file.bytes).unwrap();
    variants.into_iter().filter_map(|(how, bytes)| difference(how, &clean, read(&bytes))).collect()
}

fn assert_for_all_texts(variants: impl Fn(&str) -> Vec<(&'static str, Vec<u8>)>) {
    assert_for_all(|file| file.text().map_or(Vec::new(), |text| differences(file, variants(text))));
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines().map(|line| change(line) + "\n").collect::<String>().into()
}

#[test]
fn every_format_has_a_fixture_that_it_alone_claims_and_reads_whole() {
    let files = sample_files();
    for importer in IMPORTERS {
        assert!(
            files.iter().any(|file| file.format == importer.name()),
            "{} has no fixture",
            importer.name()
        );
    }
    assert_for_all(|file| {
        let profile = read(&file.bytes).unwrap();
        let sure =
            IMPORTERS.iter().filter(|importer| importer.sniff(&file.bytes) >= Confidence::Likely);
        // HotSpot copies what `-XX:+PrintCompilation` prints into its XML.
        let sure = sure
            .filter(|importer| !(file.format == "hotspot-xml" && importer.name() == "hotspot-log"));
        let mut faults: Vec<_> =
            sure.skip(1).map(|importer| format!("{} claims it too", importer.name())).collect();
        faults.extend(profile.losses.iter().map(ToString::to_string));
        // A saved profile keeps the format that it first came in.
        let format = &profile.sources[0].format;
        faults.extend(
            (*format != file.format && file.format != "report")
                .then(|| format!("it is read as {format}")),
        );
        faults
    });
}

#[test]
fn threads_and_block_sizes_change_nothing() {
    assert_for_all(|file| {
        let clean = read(&file.bytes).unwrap();
        let with = |(threads, block_bytes)| {
            let options = Options { threads, block_bytes, ..Options::default() };
            difference(
                &format!("{options:?}"),
                &clean,
                jitlens_import::read("in", &*file.bytes, &options),
            )
        };
        [(1, 1), (2, 97), (7, 1024), (3, 20_000)].into_iter().filter_map(with).collect()
    });
}

#[test]
fn packing_changes_nothing() {
    assert_for_all(|file| {
        let (first, second) = file.bytes.split_at(file.bytes.len() / 2);
        let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
        let variants = [
            ("two gzip members", [gzip(first), gzip(second)].concat()),
            ("two zstd frames", [zstd(first), zstd(second)].concat()),
            ("gzip in zstd", zstd(&gzip(&file.bytes))),
        ];
        differences(file, variants)
    });
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    assert_for_all_texts(|text| {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        vec![
            ("CR", text.replace('\n', "\r").into()),
            ("PowerShell", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("UTF-16BE", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            ("BOM and CRLF", windows.into()),
        ]
    });
}

#[test]
fn blank_lines_change_nothing() {
    assert_for_all_texts(|text| vec![("blank lines", format!("\n \n{text}\n\n").into())]);
}

#[test]
fn a_title_changes_nothing() {
    assert_for_all(|file| {
        let Some(text) = file.text() else { return Vec::new() };
        let mut titled = read(format!("Results of the nightly run\n\n{text}").as_bytes());
        // In folded stacks, a title cannot be told from a stack that has lost its weight.
        if let (Ok(profile), "folded") = (&mut titled, file.format.as_str()) {
            assert_eq!(profile.losses.pop().unwrap().places, [jitlens::Place::Line(1)]);
        }
        Vec::from_iter(difference("a title", &read(&file.bytes).unwrap(), titled))
    });
}

#[test]
fn a_log_collectors_prefixes_and_colours_change_nothing() {
    assert_for_all_texts(|text| {
        let prefixed =
            |prefix: &'static str| (prefix, each_line(text, |line| format!("{prefix}{line}")));
        let docker = |line: &str| {
            serde_json::json!({ "log": format!("{line}\n"), "stream": "stdout" }).to_string()
        };
        let in_two_parts = |line: &str| {
            let (start, end) = line.split_at(line.char_indices().nth(20).map_or(0, |(at, _)| at));
            format!(
                "2026-01-05T10:00:00.5+01:00 stderr P {start}\n2026-01-05T10:00:00.5+01:00 stderr \
                 F {end}"
            )
        };
        vec![
            prefixed("2026-01-05T10:00:00.123456789Z "),
            prefixed("\u{1b}[36mweb-1  | \u{1b}[0m2026-01-05T10:00:00.123456789Z "),
            prefixed("[pod/shop-7d9f/app] "),
            prefixed("bench\tRun it\t2026-01-05T10:00:00.1234567Z "),
            prefixed("[2026-01-05T10:00:00.123Z] "),
            prefixed("Jan  5 10:00:00 host java[412]: "),
            ("Kubernetes", each_line(text, in_two_parts)),
            ("Docker's JSON", each_line(text, docker)),
            ("colours", each_line(text, |line| format!("\u{1b}[1;32m{line}\u{1b}[0m"))),
        ]
    });
}

#[test]
fn a_colour_code_far_into_a_file_goes_too() {
    let scratch =
        Scratch::with("main;work 1\n".repeat(50_000) + "\u{1b}[31mmain;work 2\u{1b}[0m\n");
    assert_eq!(scratch.stacks("in"), ["main;work 50002"]);
}

#[test]
fn a_cut_compressed_file_gives_what_it_holds_with_a_warning() {
    let packed = gzip((0..50_000).map(|n| format!("main;f{n} 1\n")).collect::<String>().as_bytes());
    let scratch = Scratch::with(&packed[..packed.len() / 2]);
    assert!((20_000..30_000).contains(&scratch.json("top in -n 1")["total"].as_u64().unwrap()));
    assert_has(&scratch.run("top in").stderr, "the compressed data is cut short");
    assert_has(&Scratch::with(&packed[..11]).error("in"), "the compressed data is cut short");
}
