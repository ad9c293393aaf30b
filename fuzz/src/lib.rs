//! What every fuzz target does: read the bytes, then ask the profile every question.

#[path = "../../tests/support/questions.rs"]
mod questions;
#[path = "../../tests/formats/perf_data/writer.rs"]
#[allow(dead_code)]
mod writer;

use jitlens_import::Options;

/// Input that no importer claims goes to one of `formats` all the same, as with `--from`.
pub fn read(bytes: &[u8], formats: &[&str]) {
    // Small blocks put their boundaries everywhere.
    let options = Options { threads: 1, block_bytes: 512, ..Options::default() };
    let forced = Options {
        format: Some(formats[bytes.len() % formats.len()].to_owned()),
        ..options.clone()
    };
    let profile = jitlens_import::read("fuzz", bytes, &options)
        .or_else(|_| jitlens_import::read("fuzz", bytes, &forced));
    if let Ok(profile) = profile {
        questions::ask_everything(&profile, questions::variant_of(bytes));
    }
}

/// Reads the bytes as the code of a perf.data: as the records of a jitdump, and as HotSpot's
/// listing of one method. Each follows a good start, so that the fuzzer need not find the address.
pub fn read_as_code(bytes: &[u8]) {
    use writer::{JIT, Jitdump, PID, PerfData, SECOND};

    let mut data = PerfData::new(false);
    for offset in [0, 3, 4, 9, 20] {
        data.sample(SECOND + offset, PID, &[JIT + offset, JIT + 6]);
    }
    let (half, rest) = bytes.split_at(bytes.len() / 2);
    let dump = Jitdump::new(PID, [62, 183][bytes.len() % 2]).lines(JIT, half, &[(0, 1), (4, 2)]);
    let dump = dump.load(5, JIT, "JS:*f /a.js:1:1", rest).0.all;
    let listing = format!(
        "Compiled method (c2) 1 1 4 A::f\n main code [{JIT:#x},{:#x}]\n[MachCode]\n{JIT:#x}: ",
        JIT + 64
    );

    let folder = std::env::temp_dir().join(format!("jitlens-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    let paths = [folder.join("perf.data"), folder.join("code")];
    std::fs::write(&paths[0], data.file()).unwrap();
    for start in [&dump, listing.as_bytes()] {
        std::fs::write(&paths[1], [start, bytes].concat()).unwrap();
        let options = Options { threads: 1, block_bytes: 512, ..Options::default() };
        if let Ok(profile) =
            jitlens_import::read_files(&paths, &options, &jitlens_import::open_file)
        {
            questions::ask_everything(&profile, questions::variant_of(bytes));
        }
    }
    std::fs::remove_dir_all(folder).unwrap();
}
