use crate::support::{Scratch, assert_has, column};
use serde_json::Value;

/// Four steady functions at `length` times their usual weight, and whatever else.
fn run(length: u32, more: &str) -> String {
    let steady = [("parse", 901), ("store", 703), ("log", 607), ("send", 499)];
    steady
        .iter()
        .map(|(name, weight)| format!("main;{name} {}\n", weight * length))
        .collect::<String>()
        + more
}

fn pair(before: impl AsRef<[u8]>, after: impl AsRef<[u8]>) -> Scratch {
    Scratch::new().and("a", before).and("b", after)
}

fn significant(result: &Value) -> Vec<&str> {
    let rows = result["functions"].as_array().unwrap().iter();
    rows.filter(|row| row["significant"] == true).map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn one_functions_growth_does_not_show_as_a_fall_in_the_others() {
    let result = pair(run(1, "main;price 800\n"), run(1, "main;price 2400\n")).json("diff a b");
    assert_eq!(significant(&result), ["price"]);
    let price = &result["functions"][0];
    assert_eq!(
        (&price["before"], &price["after"], &price["regression"]),
        (&800.into(), &2400.into(), &true.into())
    );
}

#[test]
fn a_change_throughout_shows_only_in_the_total() {
    let scratch = pair(run(1, ""), run(2, ""));
    let result = scratch.json("diff a b");
    assert!(significant(&result).is_empty());
    assert_eq!((&result["scale"], &result["total"]["significant"]), (&2.0.into(), &true.into()));
    assert_has(&scratch.text("diff a b"), "+100.0%, which is beyond noise");
}

#[test]
fn few_samples_prove_nothing_whatever_they_weigh() {
    assert!(
        significant(&pair(run(1, "main;rare 6\n"), run(1, "main;rare 18\n")).json("diff a b"))
            .is_empty()
    );
    let periods = |rare: u64| format!("m;a 3000000\nm;b 2000000\nm;rare {}\n", rare * 1_000_000);
    assert!(significant(&pair(periods(1), periods(7)).json("diff a b")).is_empty());
}

#[test]
fn code_that_vanished_or_appeared_is_a_change() {
    let result = pair(run(1, "main;old 500\n"), run(1, "main;new 400\n")).json("diff a b");
    assert_eq!(significant(&result), ["old", "new"]);
    assert_eq!(result["functions"][0]["after"], 0);
}

#[test]
fn addresses_pids_tiers_and_numbers_of_lambdas_and_proxies_do_not_matter() {
    let before = "A$$Lambda$3/0x00007f01.run 500\njdk.proxy2.$Proxy12.get 400\n[perf-11.map] \
                  300\nJS:~f /v1/a.js:3:1 600\n";
    let after = "A$$Lambda$9/0x00007fff.run 500\njdk.proxy3.$Proxy40.get 400\n[perf-92.map] \
                 300\nJS:*f /v2/a.js:8:1 600\n";
    let result = pair(run(1, before), run(1, after)).json("diff a b");
    assert!(significant(&result).is_empty(), "{result}");
    assert_eq!(result["functions"].as_array().unwrap().len(), 8);
}

#[test]
fn different_formats_are_compared_by_a_metric_that_both_have() {
    let perf = "java 7 1.000001: 5000 cycles:\n\t    10 int shop.Cart.total(int) \
                (/tmp/perf-7.map)\n\n"
        .repeat(40);
    let result = pair("java;shop/Cart.total_[j] 40\n", perf).json("diff a b");
    assert_eq!(result["metric"]["name"], "samples");
    assert_eq!(column(&result["functions"], "name"), ["int shop.Cart.total(int)"]);
    assert_eq!(result["functions"][0]["before"], 40);
}

#[test]
fn several_runs_a_side_use_the_spread_between_them() {
    let of_runs = |before: [u32; 4], after: [u32; 4]| {
        let runs = before.into_iter().chain(after).enumerate();
        let scratch = runs.fold(Scratch::new(), |scratch, (n, price)| {
            scratch.and(&n.to_string(), run(10, &format!("main;price {price}\n")))
        });
        scratch.json("diff --before 0 1 2 3 --after 4 5 6 7")
    };
    // The means are 8,000 and 10,000 both times, which one run a side could not tell from noise.
    let steady = of_runs([8010, 7990, 8050, 7950], [10010, 9990, 10050, 9950]);
    assert_eq!(significant(&steady), ["price"]);
    assert_eq!(steady["functions"][0]["before"], 8000);
    assert!(
        significant(&of_runs([4000, 12000, 5000, 11000], [6000, 14000, 7000, 13000])).is_empty()
    );
    assert!(
        significant(
            &pair(run(10, "main;price 8000\n"), run(10, "main;price 10000\n")).json("diff a b")
        )
        .is_empty()
    );
}

#[test]
fn exact_counts_need_no_statistics() {
    let counts = |cost: u32| format!("events: Ir\nfn=main\n1 1000\nfn=work\n1 {cost}\n");
    assert_eq!(significant(&pair(counts(1000), counts(1020)).json("diff a b")), ["work"]);
    assert!(significant(&pair(counts(1000), counts(1002)).json("diff a b")).is_empty());
}

#[test]
fn the_split_and_the_jits_counts_are_compared_too() {
    let gc =
        |weight: u32| run(1, &format!("GC_Thread#0;mark {weight}\nmain;shop/Cart.total 500\n"));
    let activities = pair(gc(200), gc(900)).json("diff a b")["activities"].clone();
    assert_eq!(column(&activities, "name"), ["application", "gc", "unattributed"]);
    assert_eq!(
        (&activities[0]["significant"], &activities[1]["significant"]),
        (&false.into(), &true.into())
    );

    let log = |count: u32| {
        (1..=count)
            .map(|id| format!("    {id}0  {id}       4       A::f{id} (30 bytes)\n"))
            .collect::<String>()
    };
    let counts = pair(log(2), log(5)).json("diff a b")["jit"].clone();
    assert_eq!(column(&counts, "name"), ["compilations", "tier 4", "failed", "deopts"]);
    assert_eq!((&counts[0]["before"], &counts[0]["after"]), (&2.0.into(), &5.0.into()));
}

#[test]
fn metrics_with_nothing_in_common_are_refused() {
    assert_has(
        &pair("m;f 1\n", "events: Ir\nfn=main\n1 1000\n").error("diff a b"),
        "cannot be compared",
    );
}

#[test]
fn focusing_on_a_regression_does_not_hide_it() {
    let scratch = pair(run(1, "main;price 800\n"), run(1, "main;price 2400\nmain;new 900\n"));
    assert_eq!(significant(&scratch.json("diff a b --focus price")), ["price"]);
    assert_eq!(scratch.run("check --baseline a b --focus price").status, Some(1));
    assert_eq!(scratch.json("diff a b --focus new")["functions"][0]["effect"], 1.0);
}

#[test]
fn a_function_that_stayed_the_same_is_not_blamed_for_the_growth_of_the_others() {
    let scratch = pair("m;a 1001\nm;b 1002\nm;c 1003\n", "m;a 3001\nm;b 3002\nm;c 1003\n");
    assert_eq!(significant(&scratch.json("diff a b")), ["a", "b"]);
    assert_eq!(scratch.run("check a --baseline b").status, Some(0));
    assert_has(&scratch.text("diff a b --work windows"), "`c` fell only against the others");
}

#[test]
fn samples_that_move_between_functions_inlined_in_one_method_are_no_change() {
    let inlined = |check: u32, copy: u32| {
        run(1, &format!("main;split_[j];check_[i] {check}\nmain;split_[j];copy_[i] {copy}\n"))
    };
    assert!(significant(&pair(inlined(10, 400), inlined(390, 20)).json("diff a b")).is_empty());
    assert_eq!(significant(&pair(inlined(10, 400), inlined(390, 400)).json("diff a b")), ["check"]);
}

#[test]
fn weights_that_fill_64_bits_can_be_compared() {
    let scratch = Scratch::with(format!("a;x {}\nb;x {}\n", i64::MAX, i64::MAX));
    assert_has(&scratch.text("diff in in"), "No ");
}
