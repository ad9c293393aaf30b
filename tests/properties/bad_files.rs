//! Seeded properties that every importer has: damage never panics, and a cut that costs a record is
//! reported.

use std::panic::catch_unwind;

use crate::support::questions::{ask_everything, variant_of};
use crate::support::samples::{SampleFile, assert_for_all, read};
use jitlens_import::Options;
use jitlens_model::{Profile, Result};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// For each file. `PROPTEST_CASES` raises it for a longer search.
const CASES: u32 = 24;
const QUICK_CASES: u32 = 2;

/// Runs a property on one file, and describes the first case that breaks it.
fn counterexample<S: Strategy>(
    strategy: S,
    property: impl Fn(S::Value) -> Result<(), TestCaseError>,
) -> Vec<String> {
    let cases = match std::env::var_os("PROPTEST_CASES") {
        Some(_) => Config::default().cases,
        None if crate::support::is_thorough() => CASES,
        None => QUICK_CASES,
    };
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    TestRunner::new(config)
        .run(&strategy, property)
        .err()
        .map(|failure| failure.to_string())
        .into_iter()
        .collect()
}

/// Damage can hide what a file is, so an input that nobody claims goes to its own importer all the
/// same.
fn read_as(file: &SampleFile, bytes: &[u8]) -> Result<Profile> {
    let format = Some(file.format.replace("matlab", "octave"));
    read(bytes)
        .or_else(|_| jitlens_import::read("in", bytes, &Options { format, ..Options::default() }))
}

fn survives(file: &SampleFile, bytes: &[u8]) -> Result<(), TestCaseError> {
    prop_assert!(
        catch_unwind(|| read_as(file, bytes)
            .map(|profile| ask_everything(&profile, variant_of(bytes)))
            .is_ok())
        .is_ok()
    );
    Ok(())
}

fn records(profile: &Profile) -> usize {
    let samples = profile.tables.values().map(|table| table.rows.len()).sum::<usize>();
    samples
        + profile.jit.len()
        + profile.series.iter().map(|series| series.values.len()).sum::<usize>()
}

#[test]
fn a_cut_at_any_byte_never_panics() {
    assert_for_all(|file| {
        counterexample(0..file.bytes.len(), |length| survives(file, &file.bytes[..length]))
    });
}

#[test]
fn flipped_bytes_never_panic() {
    assert_for_all(|file| {
        counterexample(prop::collection::vec((0..file.bytes.len(), 1..=u8::MAX), 1..12), |flips| {
            let mut bytes = file.bytes.clone();
            flips.into_iter().for_each(|(at, bits)| bytes[at] ^= bits);
            survives(file, &bytes)
        })
    });
}

#[test]
fn swapped_lines_never_panic() {
    assert_for_all(|file| {
        counterexample(prop::collection::vec(any::<(Index, Index)>(), 1..12), |swaps| {
            let mut lines: Vec<_> = file.bytes.split_inclusive(|&byte| byte == b'\n').collect();
            let count = lines.len();
            swaps.into_iter().for_each(|(a, b)| lines.swap(a.index(count), b.index(count)));
            survives(file, &lines.concat())
        })
    });
}

#[test]
fn huge_numbers_never_panic() {
    const NUMBERS: [&str; 6] =
        ["0", "-1", "4294967295", "9223372036854775807", "18446744073709551615", "1e308"];
    assert_for_all(|file| {
        let digits: Vec<usize> =
            (0..file.bytes.len()).filter(|&at| file.bytes[at].is_ascii_digit()).collect();
        counterexample(prop::collection::vec((any::<Index>(), 0..NUMBERS.len()), 1..6), |changes| {
            let mut bytes = file.bytes.clone();
            for (place, number) in changes.into_iter().filter(|_| !digits.is_empty()) {
                let at = (*place.get(&digits)).min(bytes.len());
                let end = at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                let start =
                    at - bytes[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
                bytes.splice(start..end, NUMBERS[number].bytes());
            }
            survives(file, &bytes)
        })
    });
}

/// A cut between two lines can leave no trace, so the measure is the same file cut at the end of
/// that line.
#[test]
fn a_cut_that_costs_a_record_is_reported() {
    assert_for_all(|file| {
        counterexample(0..file.bytes.len(), |length| {
            let (kept, rest) = file.bytes.split_at(length);
            let rest_of_line =
                rest.iter().position(|&byte| byte == b'\n').filter(|_| file.text().is_some());
            let end_of_line = rest_of_line.map_or(file.bytes.len(), |end| length + end + 1);
            let last_line = kept.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            // In a log among a program's own output, the first few characters of a line could be
            // anybody's.
            let is_telling = last_line.trim_ascii().len() >= 24 || file.text().is_none();
            if let (true, Ok(cut), Ok(whole)) =
                (is_telling, read(kept), read(&file.bytes[..end_of_line]))
            {
                let shown =
                    String::from_utf8_lossy(&last_line[last_line.len().saturating_sub(80)..]);
                prop_assert!(
                    records(&cut) >= records(&whole) || !cut.losses.is_empty(),
                    "after `{}`",
                    shown
                );
            }
            Ok(())
        })
    });
}
