//! hprof's text reports.

use crate::support::{Scratch, assert_has, column};

const TRACES: &str = "JAVA PROFILE 1.0.1, created Mon Mar  2 10:00:00 2015

TRACE           is a word that the prose starts a line with.
CPU SAMPLES     is another.
--------

THREAD START (obj=1, id = 200001, name=\"main\", group=\"main\")
THREAD START (obj=2, id = 200002, name=\"net \"io\"\", group=\"main\")
TRACE 1: (thread=200001)
\tCart.total(Cart.java:31)
\tTill.main(Till.java:9)
TRACE 2: (thread=200001)
\tTill.main(Till.java:10)
TRACE 3: (thread=200002) (from live phase of JVM)
\tjava.net.SocketInputStream.socketRead0(SocketInputStream.java:Native method)
\tjava.lang.Thread.run(<Unknown Source>:Unknown line)
TRACE 4:
\t<empty>
";

const SAMPLES: &str = "CPU SAMPLES BEGIN (total = 40) Mon Mar  2 10:00:00 2015
rank   self  accum   count trace method
   1 75.00% 75.00%      30     1 Cart.total
   2 25.00% 100.00%     10     2 Till.main
CPU SAMPLES END
";

const STACKS: [&str; 2] = ["Till.main 10", "Till.main;Cart.total 30"];

fn report(tables: &str) -> Scratch {
    Scratch::with(format!("{TRACES}{tables}"))
}

fn sites(bytes: u32) -> String {
    format!(
        "SITES BEGIN (ordered by live bytes) Mon Mar  2 10:00:00 2015
          percent          live          alloc'ed  stack class
 rank   self  accum     bytes objs     bytes  objs trace name
    1 100.00% 100.00%   {bytes}    5      9000    90     1 char[]
SITES END
"
    )
}

#[test]
fn any_line_end_works_and_frames_may_start_with_a_capital() {
    let text = format!("{TRACES}{SAMPLES}");
    for text in
        [text.replace('\n', "\r\n"), text.replace('\n', " \n\n"), text.replace('\t', "    "), text]
    {
        let scratch = Scratch::with(text);
        assert_eq!(scratch.stacks("in"), STACKS);
        assert!(scratch.losses().is_empty());
    }
}

#[test]
fn cpu_times_weigh_by_time_and_not_by_calls() {
    let scratch = report(
        "CPU TIME (ms) BEGIN (total = 200) Mon Mar  2 10:00:00 2015
   1 90,00% 90,00%       1     2 Till.main
   2 10,00% 100,00%   5000     1 Cart.total
CPU TIME (ms) END
",
    );
    assert_eq!(scratch.stacks("in"), ["Till.main 180000000", "Till.main;Cart.total 20000000"]);
    assert_eq!(scratch.stacks("in --metric calls"), ["Till.main 1", "Till.main;Cart.total 5000"]);
}

#[test]
fn rounded_times_never_pass_the_declared_total() {
    let rows = "1 50.01% 50.01% 1 1 Cart.total\n2 50.01% 100.00% 1 2 Till.main\n";
    let scratch =
        report(&format!("CPU TIME (ms) BEGIN (total = 100000) today\n{rows}CPU TIME (ms) END\n"));
    assert_eq!(scratch.stacks("in"), ["Till.main 50000000000", "Till.main;Cart.total 50000000000"]);
}

#[test]
fn sites_are_metrics_of_their_own_and_only_the_last_table_counts() {
    let scratch = report(&format!("{}{SAMPLES}{}{SAMPLES}", sites(100), sites(500)));
    assert_eq!(scratch.stacks("in"), ["Till.main 20", "Till.main;Cart.total 60"]);
    assert_eq!(scratch.stacks("in --metric live"), ["Till.main;Cart.total;new char[] 500"]);
    assert_eq!(scratch.stacks("in --metric alloc"), ["Till.main;Cart.total;new char[] 9000"]);
}

#[test]
fn dumps_and_monitor_tables_are_passed_over() {
    let scratch = report(&format!(
        "HEAP DUMP BEGIN (2 objects, 40 bytes) today\nOBJ 5 (sz=16)\n\tvalue\t6\n\tA.b(c:1)\nHEAP \
         DUMP END
MONITOR TIME BEGIN (total = 9 ms) today\n   1 100.00% 100.00% 7 1 Cart (Java)\nMONITOR TIME \
         END\n{SAMPLES}"
    ));
    assert_eq!(scratch.stacks("in"), STACKS);
    assert!(scratch.losses().is_empty());
}

#[test]
fn weight_under_the_cutoff_stays_in_the_total() {
    let scratch = report(&SAMPLES.replace("total = 40", "total = 50"));
    assert_eq!(scratch.weights("in")["[below cutoff]"], (10, 10));
    assert_eq!(scratch.losses(), ["dropped"]);
}

#[test]
fn a_cut_table_keeps_its_whole_rows() {
    let scratch = report(&SAMPLES[..SAMPLES.find("Till.main").unwrap() - 1]);
    assert_eq!(scratch.stacks("in"), ["Till.main;Cart.total 30", "[omitted] 10"]);
    assert!(scratch.losses().contains(&"cut".to_owned()));
}

#[test]
fn a_table_without_its_traces_gives_leaves() {
    let scratch = Scratch::with(SAMPLES);
    assert_eq!(scratch.stacks("in"), ["Cart.total 30", "Till.main 10"]);
    assert_eq!(scratch.losses(), ["malformed"]);
}

#[test]
fn threads_lines_and_waiting_are_kept() {
    let rows = "1 0% 0% 6 1 Cart.total\n2 0% 0% 3 3 java.net.SocketInputStream.socketRead0\n3 0% \
                0% 1 4 <empty trace>\n";
    let scratch = report(&format!("CPU SAMPLES BEGIN (total = 10) today\n{rows}CPU SAMPLES END\n"));
    assert_eq!(scratch.weights("in --by thread")["net \"io\""], (3, 3));
    assert_eq!(scratch.weights("in")["[no stack]"], (1, 1));
    assert_eq!(scratch.json("top in --by line")["functions"][0]["line"], 31);
    let split = scratch.json("split in");
    let idle = column(&split["activities"], "name").iter().position(|name| name == "idle").unwrap();
    assert_eq!(split["activities"][idle]["value"], 3);
}

#[test]
fn stacks_that_the_agent_cut_are_pointed_out() {
    let cut = Scratch::with(
        format!("{TRACES}{SAMPLES}").replace("Till.main(Till.java:9)", "Till.ring(Till.java:9)"),
    );
    assert_has(&cut.text("top in"), "75% of the weight is in stacks that stop at 2 frames");
    assert!(!report(SAMPLES).text("top in").contains("depth="));
}

#[test]
fn reports_joined_end_to_end_keep_their_own_traces() {
    let first = format!("{TRACES}{SAMPLES}");
    let weights = Scratch::with(first.clone() + &first.replace("Cart", "Bag")).weights("in");
    assert_eq!(
        [weights["Cart.total"], weights["Bag.total"], weights["Till.main"]],
        [(30, 30), (30, 30), (20, 80)]
    );
}

#[test]
fn other_forms_are_refused_with_the_way_to_record() {
    assert_has(&Scratch::with(b"JAVA PROFILE 1.0.2\0\0\0\0\x08").error("top in"), "binary");
    assert_has(
        &Scratch::with("count callee caller time\n1 A.b()V A.c()V 0\n").error("top in"),
        "cpu=old",
    );
    assert_has(&report("").error("top in"), "cpu=samples");
}
