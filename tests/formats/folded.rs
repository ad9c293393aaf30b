use crate::support::{Scratch, assert_has};

#[test]
fn equal_stacks_merge_and_frames_stay_as_written() {
    let scratch = Scratch::with("a;b_[j] 2\nworker 7; x \t 3\na;b_[j] 5\na;b_[0] 1\n");
    assert_eq!(scratch.stacks("in"), ["a;b_[0] 1", "a;b_[j] 7", "worker 7; x 3"]);
    assert_eq!(scratch.weights("in")["b"], (8, 8));
}

#[test]
fn fractions_are_kept_exactly() {
    let scratch = Scratch::with("m;a 3\nm;b 0.25\nm;a 34.\nm;c 1.5e-05\n");
    assert_eq!(scratch.stacks("in"), ["m;a 37", "m;b 0.25", "m;c 0.000015"]);
    assert_eq!(scratch.json("top in")["total"], 37.250015);
}

#[test]
fn a_comma_is_read_by_what_the_file_shows_it_to_be() {
    assert_eq!(Scratch::with("m;a 1,250\nm;b 0,5\n").stacks("in"), ["m;a 1.25", "m;b 0.5"]);
    assert_eq!(
        Scratch::with("m;a 1,250\nm;b 2,000,000\n").stacks("in"),
        ["m;a 1250", "m;b 2000000"]
    );
    let message = Scratch::with("m;b 7\nm;a 1,250\n").error("top in");
    assert_has(&message, "line 2");
    assert_has(&message, "decimal comma");
}

#[test]
fn a_weight_alone_is_a_sample_with_no_stack() {
    let scratch = Scratch::with("# mode: wall 7\n\nm;a 3\n 12\n#<Class:Foo>#bar 1\n");
    assert_eq!(scratch.stacks("in"), ["#<Class:Foo>#bar 1", "[no stack] 12", "m;a 3"]);
    assert!(scratch.losses().is_empty());
}

#[test]
fn lines_without_a_usable_weight_are_a_loss_with_their_place() {
    let scratch = Scratch::with("m;a 3\nm;b\nm;c -4\nm;d 1\n");
    let top = scratch.json("top in");
    assert_eq!(top["total"], 4);
    assert_eq!(top["losses"][0]["count"], 2);
    assert_eq!(top["losses"][0]["places"][0]["line"], 2);
    assert_has(&scratch.run("top in").stderr, "warning: in: skipped a line");
}

#[test]
fn a_file_is_differential_only_if_every_line_ends_in_two_numbers() {
    let differential = Scratch::with("m;a 3 5\nm;b 4 0\nm;a 3 5\n");
    assert_eq!(differential.stacks("in"), ["m;a 10"]);
    assert_eq!(differential.stacks("in --metric before"), ["m;a 6", "m;b 4"]);

    let plain = Scratch::with("m;worker 7 1\n".repeat(20_000) + "m;idle 2\n");
    assert_eq!(plain.stacks("in"), ["m;idle 2", "m;worker 7 20000"]);
}

#[test]
fn weights_may_use_all_64_bits_and_no_more() {
    assert_eq!(
        Scratch::with("m;a 18446744073709551614\nm;b 1\n").json("top in")["total"],
        u64::MAX
    );
    for text in
        ["m;a 18446744073709551615\nm;b 1\n", "m;a 18446744073709551615\nm;a 1\n", "m;a 1e30\n"]
    {
        assert_has(&Scratch::with(text).error("top in"), "overflow");
    }
}

#[test]
fn weights_that_are_all_zero_are_no_error() {
    let scratch = Scratch::with("m;a 0\n");
    assert_eq!(scratch.json("split in")["total"], 0);
    assert_has(&scratch.text("top in"), "every weight of `samples` is 0");
}

#[test]
fn a_sentence_that_ends_in_a_number_is_pointed_out() {
    assert_has(
        &Scratch::with("Results of build 4711\nmain;work 3\n").text("top in"),
        "`Results of build` is counted as a stack",
    );
    assert_eq!(
        Scratch::with("GC Thread;mark 3\nGC Thread 2\nidle 1\n").json("top in")["notes"],
        serde_json::json!([])
    );
}
