//! `warmup` and `--after-warmup`.

use crate::support::{Scratch, assert_has, column};
use serde_json::{Value, json};

/// Runs of `(length, level)`, with a ripple of 1%.
fn times(runs: &[(usize, f64)]) -> Vec<f64> {
    let levels = runs.iter().flat_map(|&(length, level)| std::iter::repeat_n(level, length));
    levels
        .enumerate()
        .map(|(index, level)| level * (100.0 + (index % 3) as f64 - 1.0) / 100.0)
        .collect()
}

fn warming() -> Vec<f64> {
    times(&[(30, 50.0), (270, 10.0)])
}

fn lines(times: &[f64], line: impl Fn(usize, f64) -> String) -> String {
    times.iter().enumerate().map(|(index, &time)| line(index, time) + "\n").collect()
}

fn series(runs: &[(usize, f64)]) -> Scratch {
    Scratch::with(lines(&times(runs), |_, time| time.to_string()))
}

fn outcome(warmup: &Value) -> (&str, Option<u64>) {
    (warmup["verdict"].as_str().unwrap(), warmup["steady_from"].as_u64())
}

#[test]
fn each_shape_gets_its_verdict() {
    let judge = |runs: &[(usize, f64)]| series(runs).json("warmup in");
    assert_eq!(outcome(&judge(&[(300, 10.0)])), ("flat", Some(0)));
    assert_eq!(outcome(&judge(&[(300, 0.0)])), ("flat", Some(0)));
    assert_eq!(outcome(&judge(&[(30, 50.0), (270, 10.0)])), ("warmup", Some(30)));
    assert_eq!(outcome(&judge(&[(30, 50.0), (90, 10.0), (180, 15.0)])), ("slowdown", Some(120)));
    assert_eq!(outcome(&judge(&[(270, 10.0), (30, 15.0)])), ("no-steady-state", None));
}

#[test]
fn a_spike_is_no_change() {
    let warmup = series(&[(280, 10.0), (1, 900.0), (19, 10.0)]).json("warmup in");
    assert_eq!(
        (outcome(&warmup), &warmup["series"][0]["outliers"]),
        (("flat", Some(0)), &json!([280]))
    );
}

#[test]
fn a_late_shift_is_sized_and_the_tolerance_decides() {
    let scratch = series(&[(240, 10.0), (60, 11.0)]);
    assert_has(&scratch.text("warmup in"), "10.0% slower");
    assert_eq!(outcome(&scratch.json("warmup in --tolerance 15%")), ("flat", Some(0)));
}

#[test]
fn a_long_series_is_averaged_and_says_so() {
    let scratch = series(&[(3_000, 50.0), (27_000, 10.0)]);
    let warmup = scratch.json("warmup in");
    assert_eq!(outcome(&warmup), ("warmup", Some(3_000)));
    assert_has(&warmup["notes"].to_string(), "averaged");
}

#[test]
fn too_few_iterations_get_no_verdict() {
    assert_has(&series(&[(5, 10.0)]).error("warmup in"), "too few");
}

#[test]
fn tables_as_people_save_them_give_the_same_answer() {
    let comma = |time: f64| format!("{time:.2}").replace('.', ",");
    let texts = [
        "My run\n\ntime\n".to_owned() + &lines(&warming(), |_, time| format!("{time}\r")),
        lines(&warming(), |_, time| comma(time)),
        "step, time\n-, ms\n".to_owned()
            + &lines(&warming(), |index, time| format!("{index}, {time}")),
        lines(&warming(), |index, time| format!("{index},{time}")),
        lines(&warming(), |index, time| format!("{index}; {}", comma(time))),
        lines(&warming(), |index, time| format!("  {index}  {time}")),
        lines(&warming(), |index, time| {
            if index % 2 == 0 { format!("{time} ms") } else { format!("{}s", time / 1e3) }
        }),
        "n,heap,timeMs,\n".to_owned()
            + &lines(&warming(), |index, time| {
                format!("{index},{},\"{}\",", index * 7 % 90, comma(time))
            }),
        "clock\tcost\n".to_owned()
            + &lines(&warming(), |index, time| format!("{}\t{time}", index * 60)),
    ];
    for text in texts {
        let warmup = Scratch::with(&text).json("warmup in");
        assert_eq!(
            (outcome(&warmup), &warmup["losses"]),
            (("warmup", Some(30)), &json!([])),
            "{text:.60}"
        );
        assert_eq!(warmup["series"].as_array().unwrap().len(), 1, "{text:.60}");
        assert!(
            (warmup["series"][0]["steady_mean"].as_f64().unwrap() - 10.0).abs() < 1e-6,
            "{text:.60}"
        );
    }
}

#[test]
fn forks_in_rows_or_in_columns_are_judged_apart() {
    let flat = times(&[(300, 10.0)]);
    let rows =
        |fork, times: &[f64]| lines(times, |index, time| format!("parse,{fork},{index},{time}"));
    let down = Scratch::with(format!(
        "benchmark,fork,iteration,time\n{}{}",
        rows(1, &warming()),
        rows(2, &flat)
    ));
    assert_eq!(
        column(&down.json("warmup in")["series"], "name"),
        ["parse, fork 1", "parse, fork 2"]
    );
    let across = Scratch::with(
        "a,b\n".to_owned() + &lines(&warming(), |index, time| format!("{time},{}", flat[index])),
    );
    assert_eq!(column(&across.json("warmup in")["series"], "verdict"), ["warmup", "flat"]);
    assert_has(&across.text("warmup in --csv"), "\nb,300,flat,0,");
}

#[test]
fn a_comma_that_would_decide_the_verdict_is_refused() {
    assert_has(&Scratch::with("1,020\n990\n1,005\n".repeat(20)).error("warmup in"), "`1,020`");
}

#[test]
fn a_line_that_is_no_time_is_a_loss() {
    assert_eq!(Scratch::with("10\n".repeat(40) + "oops\n10\n").losses(), ["malformed"]);
    assert_eq!(
        Scratch::with("run,time\n1,n/a\n".to_owned() + &"1,10\n".repeat(40)).losses(),
        ["malformed"]
    );
}

#[test]
fn jmh_throughput_is_inverted_and_the_worst_fork_decides() {
    let forks = [times(&[(30, 2.0), (270, 10.0)]), times(&[(60, 10.0), (240, 5.0)])];
    let metric = json!({"scoreUnit": "ops/ms", "rawData": forks});
    let results = json!([{"benchmark": "B.run", "mode": "thrpt", "warmupIterations": 5, "primaryMetric": metric,
        "secondaryMetrics": {"gc": {"rawData": [warming()]}}}]);
    let warmup = Scratch::with(results.to_string()).json("warmup in");
    assert_eq!(column(&warmup["series"], "verdict"), ["warmup", "slowdown"]);
    assert_eq!(
        (outcome(&warmup), &warmup["series"][0]["unit"]),
        (("slowdown", Some(60)), &json!("ms/op"))
    );
    assert_has(&warmup["notes"].to_string(), "-wi 0");
}

#[test]
fn jmh_histograms_give_their_weighted_mean() {
    let fork = vec![json!([[10, 3], [30, 1]]); 40];
    let results = json!([{"benchmark": "B.run", "mode": "sample", "primaryMetric": {"rawDataHistogram": [fork]}}]);
    assert_eq!(
        Scratch::with(results.to_string()).json("warmup in")["series"][0]["steady_mean"],
        15.0
    );
}

#[test]
fn the_chart_marks_the_steady_part_and_keeps_names_as_text() {
    let scratch = Scratch::with(
        "<b>,c\n".to_owned() + &lines(&warming(), |_, time| format!("{time},{time}")),
    );
    assert_has(&scratch.text("warmup in -o out.svg"), "steady from iteration 30");
    let svg = String::from_utf8(scratch.read("out.svg")).unwrap();
    assert!(svg.contains("steady from here") && svg.contains("&lt;b") && !svg.contains("<b>"));
}

/// A HotSpot log with a compilation at each of these milliseconds.
fn log(times: impl IntoIterator<Item = u32>) -> String {
    (1..)
        .zip(times)
        .map(|(id, time)| format!("{time:7} {id:4}       3       Cart::m{id} (9 bytes)\n"))
        .collect()
}

#[test]
fn compilation_settles_despite_stragglers_and_a_burst_at_exit() {
    let warmup =
        Scratch::with(log((0..=200).chain([2_000, 3_500]).chain(3_980..=4_000))).json("warmup in");
    assert_eq!(
        (outcome(&warmup), &warmup["unit"]),
        (("warmup", Some(199_000_001)), &json!("nanoseconds"))
    );
    assert_eq!(warmup["jit"]["later_compilations"], 24);
}

#[test]
fn a_log_that_is_busy_to_its_end_says_what_it_cannot_know() {
    let scratch = Scratch::with(log(0..400));
    assert_eq!(outcome(&scratch.json("warmup in")), ("no-steady-state", None));
    assert_has(&scratch.text("warmup in"), "if the program ran on");
    assert_has(&scratch.error("compiles in --after-warmup"), "no steady part");
}

#[test]
fn a_deoptimisation_loop_is_no_steady_state_however_little_it_compiles() {
    let turn = |id: u32| {
        let code = format!("{id:4}       4       Cart::rate (9 bytes)");
        format!(
            "{:7} {code}\n{:7} {code}   made not entrant\n",
            (id - 1_000) * 200,
            (id - 1_000) * 200 + 50
        )
    };
    let scratch = Scratch::with(log(0..200) + &(1_001..=1_020).map(turn).collect::<String>());
    assert_eq!(outcome(&scratch.json("warmup in")), ("no-steady-state", None));
    assert_has(&scratch.text("warmup in"), "deoptimised again and again");

    // `doctor` agrees, also on a slow loop of few turns.
    let turns = (1..=7).map(|count| turn(1_000 + count * 7));
    let slow = Scratch::with(log(0..200) + &turns.collect::<String>());
    assert_has(&slow.text("warmup in"), "deoptimised again and again");
    assert_eq!(column(&slow.json("doctor in")["findings"], "kind"), ["deopt-loop"]);
}

/// `perf script` text with a sample each millisecond, interpreted where `is_cold` says so.
fn perf(is_cold: impl Fn(usize) -> bool) -> String {
    let sample = |time: usize| {
        let (seconds, mark) = (10.0 + time as f64 / 1e3, if is_cold(time) { '~' } else { '*' });
        format!(
            "node 7 {seconds:.6}: 1 cpu-clock:\n\t1f JS:{mark}work /a.js:1:1+0x1 \
             (/tmp/perf-7.map)\n\n"
        )
    };
    (0..=4_000).map(sample).collect()
}

#[test]
fn after_warmup_cuts_where_the_samples_leave_the_interpreter() {
    let scratch = Scratch::with(perf(|time| time < 1_000));
    assert_eq!(outcome(&scratch.json("warmup in")), ("warmup", Some(1_000_000_000)));
    assert_eq!(scratch.stacks("in --after-warmup --metric samples"), ["work 3001"]);
}

#[test]
fn a_log_on_another_clock_does_not_cut_the_samples() {
    let scratch = Scratch::with(perf(|time| time < 1_000)).and("log", log((0..200).chain([4_000])));
    assert_eq!(scratch.stacks("in log --after-warmup --metric samples"), ["work 3001"]);
}

#[test]
fn input_that_cannot_show_a_warmup_says_why() {
    assert_has(&Scratch::with("main;work 5\n").error("top in --after-warmup"), "no timestamps");
    assert_has(
        &Scratch::with(perf(|_| false).replace("JS:*", "")).error("warmup in"),
        "neither tiers nor a compiler",
    );
}
