//! Stacks from DTrace, bcc and bpftrace.

use crate::support::{Scratch, assert_has};

/// DTrace's layout: a line that starts with a digit is a count, one with `=` a key, and any other a
/// frame.
fn dtrace(lines: &[&str]) -> String {
    let indented = |line: &&str| match line.as_bytes() {
        [] => "\n".to_owned(),
        [b'1'..=b'9' | b'-', ..] => format!("{line:>17}\n"),
        [b'=', ..] => format!("  {}\n", &line[1..]),
        _ => format!("{:14}{line}\n", ""),
    };
    lines.iter().map(indented).collect()
}

#[test]
fn only_a_count_ends_a_stack_and_offsets_are_dropped() {
    let kernel_and_user =
        ["unix`sys_syscall+0x1", "", "shop`Money::operator+(int)+0x2a", "0x104ce", "6", ""];
    let rest = ["shop`main+0x1", "2", "", "shop`main+0x9", "3", "", "", "4"];
    let scratch = Scratch::with(dtrace(&kernel_and_user) + &dtrace(&rest));
    assert_eq!(
        scratch.stacks("in"),
        ["0x104ce;Money::operator+(int);sys_syscall 6", "[no stack] 4", "main 5"]
    );
    assert!(scratch.losses().is_empty());
    assert_eq!(scratch.weights("in --by module")["shop"], (5, 11));
}

#[test]
fn other_keys_name_the_thread_wherever_they_stand() {
    let before = dtrace(&["", "=shop", "shop`main", "2", "", "=   4182", "shop`main", "3"]);
    assert_eq!(Scratch::with(before).stacks("in --threads"), ["4182;main 3", "shop;main 2"]);
    let after = dtrace(&["", "shop`main", "=shop              2", "", "=sched              7"]);
    assert_eq!(Scratch::with(after).stacks("in --threads"), ["sched;[no stack] 7", "shop;main 2"]);
}

#[test]
fn the_programs_own_output_is_neither_a_frame_nor_a_count() {
    let output = "dtrace: description 'profile-997 ' matched 1 probe\n42\n    at \
                  Cart.total\ndtrace: pid 7 has exited\n";
    let scratch = Scratch::with(output.to_owned() + &dtrace(&["", "shop`main", "2"]));
    assert_eq!((scratch.stacks("in"), scratch.losses()), (vec!["main 2".to_owned()], vec![]));
}

#[test]
fn drops_cuts_and_histograms_are_losses() {
    let whole = dtrace(&["shop`main", "2", ""]);
    let histogram = "              shop`slow\n     value  ----- Distribution ----- count\n      \
                     1024 |@@@@        3\n";
    let tails = [
        ("dtrace: 12 aggregation drops on CPU 0\n".to_owned(), "dropped"),
        (dtrace(&["shop`cut"]), "cut"),
        (dtrace(&["shop`cut", "123"]).replace("3\n", ""), "cut"),
        (dtrace(&["shop`freed", "-5"]), "malformed"),
        (histogram.to_owned(), "malformed"),
    ];
    for (tail, kind) in tails {
        let scratch = Scratch::with(whole.clone() + &tail);
        assert_eq!(
            (scratch.stacks("in"), scratch.losses()),
            (vec!["main 2".to_owned()], vec![kind.to_owned()]),
            "{tail}"
        );
    }
}

#[test]
fn bcc_names_its_thread_and_its_lost_stacks() {
    let scratch = Scratch::with(
        "    vfs_read\n    --\n    read\n    main\n    -                Web Content (41)\n        \
         3\n\nWARNING: 5 stack traces could not be displayed.\n",
    );
    assert_eq!(scratch.stacks("in --threads --thread 41"), ["Web Content;main;read;vfs_read 3"]);
    assert_eq!(scratch.losses(), ["dropped"]);
}

#[test]
fn bpftrace_joins_its_stacks_with_the_kernel_at_the_leaf() {
    let (kernel, user) =
        ("\n    vfs_read+9\n    do_syscall_64+68\n", "\n    run(int, long)+26\n    main+4\n");
    let scratch = Scratch::with(format!(
        "@[, , idle]: 9\n@[{kernel}, {user}, shop]: 2\n@[{user}, {kernel}, shop]: 3\n"
    ));
    assert_eq!(
        scratch.stacks("in --threads"),
        ["idle;[no stack] 9", "shop;main;run(int, long);do_syscall_64;vfs_read 5"]
    );
}

#[test]
fn bpftrace_frames_are_read_in_every_mode() {
    let scratch = Scratch::with(
        "@[\n    [inlined] add@/src/a.c:3\n    main+12@/src/a.c:9\n]: 1\n@[\n\t55d0c0a01000 \
         price(int)+18 (/srv/demo/shop (deleted))\n]: 2\n@[\n7f21c04a3d10\n]: 4\n",
    );
    assert_eq!(scratch.stacks("in"), ["0x7f21c04a3d10 4", "main;add 1", "price(int) 2"]);
    assert_has(&scratch.text("top in --by module"), "shop (deleted)");
}

#[test]
fn each_bpftrace_map_is_a_metric() {
    let scratch = Scratch::with(
        "@calls[shop]: 7\n@cpu[\n    main+1\n]: 2\n@bytes[\n    grow+1\n]: 4096\n@cpu[\n    \
         main+5\n]: 3\n",
    );
    assert_eq!(scratch.stacks("in"), ["main 5"]);
    assert_eq!(scratch.stacks("in --metric @cpu"), ["main 5"]);
    assert_eq!(scratch.stacks("in --metric @bytes"), ["grow 4096"]);
    assert_has(&scratch.run("top in").stderr, "`@calls`, which has no stacks");
}

#[test]
fn bpftrace_reports_what_it_cannot_count() {
    let histogram = "@us[\n    slow+1\n]:\n[4, 8)      3 |@@@@|\n";
    for (tail, kind) in
        [("Lost 12 events\n", "dropped"), ("@[\n    cut+1\n", "cut"), (histogram, "malformed")]
    {
        let scratch = Scratch::with(format!("Attached 1 probe\n^C\n@[\n    main+1\n]: 2\n{tail}"));
        assert_eq!(
            (scratch.stacks("in"), scratch.losses()),
            (vec!["main 2".to_owned()], vec![kind.to_owned()]),
            "{tail}"
        );
    }
    assert_has(
        &Scratch::with("@calls[shop]: 7\n").error("top in"),
        "none of its maps counts stacks",
    );
}
