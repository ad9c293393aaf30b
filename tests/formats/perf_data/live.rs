//! Recordings that the real perf makes, of a program that is built here.

use std::process::Command;

use crate::support::{Run, Scratch, assert_has, can_record_with_perf, has_program};

/// It is busy for a quarter of a second of CPU time, nearly all on line 3.
const PROGRAM: &str = "#include <time.h>
static inline long reduce(long value, long modulus) {
    return value % modulus;
}
__attribute__((noinline)) long churn(long value, long modulus) {
    for (int i = 0; i < 100000; i++) value = reduce(value + 0x7fffffffffffL, modulus);
    return value;
}
int main(int count, char **words) {
    long sum = 0;
    while (clock() < CLOCKS_PER_SEC / 4) sum += churn(sum, count + 1000);
    return sum < 0;
}";

/// What it prints.
fn run(scratch: &Scratch, line: &str) -> Vec<u8> {
    let output = Command::new("sh").args(["-c", line]).current_dir(scratch.path("")).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn built() -> Option<Scratch> {
    if !can_record_with_perf() || !has_program("cc") {
        return None;
    }
    let scratch = Scratch::new().and("churn.c", PROGRAM);
    run(&scratch, "cc -O2 -g -fno-omit-frame-pointer -o churn churn.c");
    Some(scratch)
}

fn hottest_line(scratch: &Scratch, input: &str) -> (String, u64) {
    let line = &scratch.json(&format!("annotate {input}"))["lines"][0];
    (line["function"].as_str().unwrap().to_owned(), line["line"].as_u64().unwrap())
}

#[test]
fn the_stacks_are_those_of_perf_script() {
    let Some(scratch) = built() else { return };
    for events in
        ["-e cpu-clock:u", "-e cpu-clock:u,task-clock:u", "-e '{cpu-clock,task-clock}:Su'"]
    {
        run(&scratch, &format!("perf record -q -N -g {events} -o data ./churn"));
        let text = Scratch::with(run(&scratch, "perf script -i data"));
        // Versions of perf differ over stubs and the C library's aliases.
        let words = "--threads --focus ^churn$";
        assert_eq!(scratch.stacks(&format!("data {words}")), text.stacks(&format!("in {words}")));
    }
}

#[test]
fn dwarf_stacks_come_from_perf_and_the_heat_does_not() {
    let Some(scratch) = built() else { return };
    run(&scratch, "perf record -q -N -F 500 --call-graph dwarf,512 -e cpu-clock:u -o data ./churn");
    assert_has(&scratch.text("top data"), "read by `perf script`");
    assert_eq!(hottest_line(&scratch, "data"), ("reduce".into(), 3));
    let mut command = scratch.command("top data");
    command.env("PATH", "");
    assert_has(&Run::of(command, b"").stdout, "the callers are missing");
}

#[test]
fn a_separate_debug_file_is_used_and_another_build_is_not() {
    let Some(scratch) = built() else { return };
    run(&scratch, "objcopy --only-keep-debug --compress-debug-sections churn churn.debug");
    run(&scratch, "objcopy --strip-all --add-gnu-debuglink=churn.debug churn");
    run(&scratch, "perf record -q -N -e cpu-clock:u -o data ./churn");
    assert_eq!(hottest_line(&scratch, "data"), ("reduce".into(), 3));

    run(&scratch, "cc -O1 -g -o churn churn.c");
    assert_has(&scratch.text("top data"), "is not the one that was recorded");
    assert!(!scratch.weights("data").contains_key("churn"));
}

#[test]
fn a_recording_of_machine_code_outlasts_the_next_build() {
    let Some(scratch) = built() else { return };
    scratch.text("record --machine-code -o run -- ./churn");
    run(&scratch, "cc -O1 -o churn churn.c");
    assert_eq!(hottest_line(&scratch, "run"), ("reduce".into(), 3));
}
