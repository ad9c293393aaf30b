//! Every format's fixtures, for the tests that all importers must pass.

use std::io::Read;

use jitlens_import::Options;
use jitlens_model::{Profile, Result};

use super::project_path;

pub(crate) struct SampleFile {
    /// `FORMAT/FILE`, under `tests/fixtures`.
    pub(crate) name: String,
    pub(crate) format: String,
    /// Unpacked.
    pub(crate) bytes: Vec<u8>,
}

impl SampleFile {
    pub(crate) fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes)
            .ok()
            .filter(|text| !text.contains('\0') && self.format != "pprof")
    }
}

pub(crate) fn sample_files() -> Vec<SampleFile> {
    let root = project_path("tests/fixtures");
    let sample = |(path, _): (std::path::PathBuf, bool)| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let packed = std::fs::read(&path).unwrap();
        let mut bytes = Vec::new();
        match packed[..] {
            [0x1f, 0x8b, ..] => flate2::read::MultiGzDecoder::new(&*packed)
                .read_to_end(&mut bytes)
                .map(drop)
                .unwrap(),
            [0x28, 0xb5, ..] => bytes = zstd::decode_all(&*packed).unwrap(),
            _ => bytes = packed,
        }
        SampleFile { format: name.split('/').next().unwrap().to_owned(), name, bytes }
    };
    jitlens_import::expand_folders(std::slice::from_ref(&root))
        .unwrap()
        .into_iter()
        .map(sample)
        .collect()
}

pub(crate) fn read(bytes: &[u8]) -> Result<Profile> {
    jitlens_import::read("in", bytes, &Options::default())
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes, flate2::Compression::fast())
        .read_to_end(&mut packed)
        .unwrap();
    packed
}

/// Fails once, with every fault that `check` finds in any file.
#[track_caller]
pub(crate) fn assert_for_all(check: impl Fn(&SampleFile) -> Vec<String>) {
    let files = sample_files();
    assert!(files.len() >= jitlens_import::IMPORTERS.len());
    let faults_of = |file| {
        check(file).into_iter().take(4).map(move |fault| format!("{}: {fault}\n", file.name))
    };
    let faults: String = files.iter().flat_map(faults_of).collect();
    assert!(faults.is_empty(), "\n{faults}");
}
