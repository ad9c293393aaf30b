//! Python's cProfile.

use serde_json::Value;

use crate::support::{Scratch, fixture};

fn text(text: &str) -> Vec<u8> {
    [&[b'z', text.len() as u8], text.as_bytes()].concat()
}

fn integer(number: i32) -> Vec<u8> {
    [&b"i"[..], &number.to_le_bytes()].concat()
}

fn key(name: &str, line: i32) -> Vec<u8> {
    [b")\x03".to_vec(), text("a.py"), integer(line), text(name)].concat()
}

/// The start of a tuple of `length` items: two counts, and two times in seconds.
fn figures(length: u8, calls: i32, own: f64, total: f64) -> Vec<u8> {
    let seconds = |time: f64| [&b"g"[..], &time.to_le_bytes()].concat();
    [vec![b')', length], integer(calls), integer(calls), seconds(own), seconds(total)].concat()
}

/// `main` takes 1 s and calls `work`, which takes 3 s. `call` is what the file says of that call.
fn main_and_work(call: Vec<u8>) -> Vec<u8> {
    let main = [key("main", 1), figures(5, 1, 1.0, 4.0), b"{0".to_vec()].concat();
    let work =
        [key("work", 9), figures(5, 6, 3.0, 3.0), b"{".to_vec(), key("main", 1), call].concat();
    [b"{", &main[..], &work, b"00"].concat()
}

#[test]
fn a_caller_has_its_times_or_only_a_count() {
    for call in [figures(4, 6, 3.0, 3.0), integer(6)] {
        let scratch = Scratch::with(main_and_work(call));
        assert_eq!(scratch.stacks("in"), ["main 1000000000", "main;work 3000000000"]);
        assert_eq!(scratch.weights("in --metric calls")["work"].0, 6);
    }
}

#[test]
fn a_cut_file_keeps_its_whole_functions() {
    let whole = main_and_work(integer(6));
    let scratch = Scratch::with(&whole[..whole.len() - 9]);
    assert_eq!(scratch.stacks("in"), ["main 1000000000"]);
    assert_eq!(scratch.losses(), ["cut"]);
}

#[test]
fn pythons_own_file_keeps_namesakes_apart_and_counts_recursion_once() {
    let scratch = Scratch::with(fixture("cprofile/shop.prof"));
    let rows = |words: &str, name: &str| -> Vec<Value> {
        let all = scratch.json(words)["functions"].as_array().unwrap().clone();
        all.into_iter().filter(|row| row["name"] == name).collect()
    };
    let calls = rows("top in --metric calls", "__init__");
    assert_eq!([&calls[0]["self"], &calls[0]["line"], &calls[1]["self"]], [2000, 7, 1]);
    assert_eq!(rows("top in --metric calls", "fib")[0]["self"], 8361);
    let fib = &rows("top in", "fib")[0];
    assert_eq!(fib["self"], fib["total"]);
    let totals: Vec<_> =
        rows("top in", "__init__").iter().map(|row| row["total"].as_u64()).collect();
    assert!(totals[0] < totals[1], "the cart's includes the items': {totals:?}");
}
