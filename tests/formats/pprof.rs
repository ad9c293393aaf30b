//! pprof's protocol buffer.

use crate::support::{Scratch, assert_has, column};

const STRINGS: [&str; 9] =
    ["", "samples", "count", "cpu", "milliseconds", "main", "inlined", "lib.so", "thread"];
/// Ids may differ only above bit 32.
const BIG: i64 = 1 << 40 | 1;

fn varint(value: i64) -> Vec<u8> {
    let value = value as u64;
    let length = (value | 1).ilog2() / 7 + 1;
    (0..length)
        .map(|at| (value >> (7 * at)) as u8 & 0x7f | if at + 1 < length { 0x80 } else { 0 })
        .collect()
}

fn numbers(fields: &[(i64, i64)]) -> Vec<u8> {
    fields
        .iter()
        .flat_map(|&(field, value)| [varint(field << 3), varint(value)])
        .flatten()
        .collect()
}

fn message(field: i64, parts: &[Vec<u8>]) -> Vec<u8> {
    let body = parts.concat();
    [varint(field << 3 | 2), varint(body.len() as i64), body].concat()
}

/// The locations are packed, and the values are not.
fn sample(locations: &[i64], values: &[i64]) -> Vec<u8> {
    let packed = message(1, &locations.iter().map(|&id| varint(id)).collect::<Vec<_>>());
    message(2, &[packed, numbers(&values.iter().map(|&value| (2, value)).collect::<Vec<_>>())])
}

/// Location 1 is `inlined` in `main`, and location `BIG` is an address in `lib.so`. The strings
/// come last.
fn profile(fields: &[Vec<u8>]) -> Vec<u8> {
    let line = |function| message(4, &[numbers(&[(1, function), (2, 12)])]);
    let tables = [
        message(1, &[numbers(&[(1, 1), (2, 2)])]),
        message(1, &[numbers(&[(1, 3), (2, 4)])]),
        message(4, &[numbers(&[(1, 1)]), line(8), line(7)]),
        message(4, &[numbers(&[(1, BIG), (2, 3), (3, 0xbeef)])]),
        message(3, &[numbers(&[(1, 3), (5, 7)])]),
        message(5, &[numbers(&[(1, 7), (2, 5)])]),
        message(5, &[numbers(&[(1, 8), (3, 6)])]),
    ];
    [tables.concat(), fields.concat(), STRINGS.map(|text| message(6, &[text.into()])).concat()]
        .concat()
}

#[test]
fn inlined_lines_and_bare_addresses_are_frames() {
    let scratch = Scratch::with(profile(&[sample(&[BIG, 1], &[2, 20]), sample(&[], &[1, 10])]));
    assert_eq!(scratch.stacks("in --metric samples"), ["[no stack] 1", "main;inlined;0xbeef 2"]);
    assert_eq!(column(&scratch.json("top in")["functions"], "module")[0], "lib.so");
    assert_has(&scratch.text("top in"), "never symbolised");
    assert!(scratch.losses().is_empty());
}

#[test]
fn the_default_metric_is_the_one_named_or_else_the_last() {
    let sample = sample(&[1], &[2, 20]);
    assert_eq!(
        Scratch::with(profile(std::slice::from_ref(&sample))).stacks("in"),
        ["main;inlined 20000000"]
    );
    assert_eq!(
        Scratch::with(profile(&[sample, numbers(&[(14, 1)])])).stacks("in"),
        ["main;inlined 2"]
    );
}

#[test]
fn a_default_that_is_all_zeros_names_the_metrics_that_are_not() {
    assert_has(&Scratch::with(profile(&[sample(&[1], &[2, 0])])).text("top in"), "`samples`");
}

#[test]
fn a_thread_label_is_a_thread() {
    let labelled = message(
        2,
        &[numbers(&[(1, 1), (2, 2), (2, 20)]), message(3, &[numbers(&[(1, 8), (2, 3)])])],
    );
    assert_eq!(
        Scratch::with(profile(&[labelled])).stacks("in --threads --metric samples"),
        ["cpu;main;inlined 2"]
    );
}

#[test]
fn broken_samples_are_mended_and_reported() {
    let scratch = Scratch::with(profile(&[
        sample(&[99], &[1, 1]),
        sample(&[1], &[5]),
        sample(&[1], &[-3, -3]),
    ]));
    assert_eq!(scratch.stacks("in --metric samples"), ["[unknown] 1"]);
    assert_eq!(scratch.losses().len(), 3);
}

#[test]
fn appended_profiles_are_never_mixed() {
    let twice = profile(&[sample(&[1], &[2, 20])]).repeat(2);
    assert_has(&Scratch::with(twice).error("top in"), "several profiles");
}

#[test]
fn a_cut_among_the_strings_keeps_the_weights() {
    let whole = profile(&[sample(&[1], &[2, 20])]);
    let scratch = Scratch::with(&whole[..whole.len() - 20]);
    assert_eq!(scratch.stacks("in --metric samples"), ["main;[unknown] 2"]);
    assert_eq!(scratch.losses()[0], "cut");
}

#[test]
fn a_length_of_two_to_the_sixty_is_a_cut_and_no_allocation() {
    let scratch =
        Scratch::with([profile(&[sample(&[1], &[2, 20])]), vec![0x12], varint(1 << 60)].concat());
    assert_eq!(scratch.losses(), ["cut"]);
}

#[test]
fn gos_own_profile_has_cpu_time_and_samples() {
    let scratch = Scratch::of("pprof/go-cpu.pb.gz");
    assert_eq!(scratch.weights("in --metric samples")["main.price"], (28, 32));
    assert_eq!(scratch.weights("in")["main.price"], (280_000_000, 320_000_000));
}
