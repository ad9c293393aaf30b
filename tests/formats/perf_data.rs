//! perf.data, in each form that perf writes, and the names that its addresses get.

pub(crate) mod code;
#[cfg(target_os = "linux")]
mod live;
pub(crate) mod writer;

use crate::support::{Run, Scratch, assert_has, column};
use writer::{JIT, Jitdump, PID, PerfData};

const MAP: &str = "70000000 100 main\n0x0000000070000100 0x100 JS:*total /srv/cart.js:7:15\n";

/// Two samples in `total` and one in `main`, written out of order as two CPUs would.
fn shop(is_big_endian: bool) -> PerfData {
    let mut data = PerfData::new(is_big_endian);
    data.sample(30, PID, &[JIT + 0x110, JIT + 8]).sample(10, PID, &[JIT + 4]);
    data.sample(20, PID, &[JIT + 0x1ff, JIT + 9]);
    data
}

fn with_map(data: Vec<u8>) -> Scratch {
    Scratch::with(data).and(&format!("perf-{PID}.map"), MAP)
}

#[test]
fn every_form_of_the_file_gives_the_same_stacks() {
    let (little, big) = (shop(false), shop(true));
    let forms = [little.file(), little.pipe(), little.compressed().file(), big.file(), big.pipe()];
    for form in forms {
        let scratch = with_map(form);
        assert_eq!(
            scratch.stacks("in --threads"),
            ["shop;main 1000000", "shop;main;total 2000000"]
        );
        assert_eq!(scratch.losses(), [""; 0]);
    }
}

#[test]
fn it_needs_no_perf_and_keeps_tiers() {
    let scratch = with_map(shop(false).file());
    let mut command = scratch.command("top in");
    command.env("PATH", "");
    assert_has(&Run::of(command, b"").stdout, "turbofan");
}

#[test]
fn a_folder_of_threads_is_one_recording() {
    let mut second = PerfData::new(false);
    second.sample(15, PID, &[JIT]);
    let scratch = Scratch::new().and("run/data", second.head_of_folder());
    assert_has(&scratch.error("top run/data"), "give the whole folder");
    let scratch =
        scratch.and("run/data.0", shop(false).records.all).and("run/data.1", second.records.all);
    let top = scratch.json("top run --metric samples");
    assert_eq!((&top["total"], &top["notes"]), (&4.into(), &serde_json::json!([])));
}

#[test]
fn a_killed_or_cut_file_gives_its_whole_samples_and_a_loss() {
    let mut killed = shop(false).killed();
    let scratch = with_map(killed.clone());
    assert_eq!(
        (scratch.weights("in --metric samples")["main"], scratch.losses()),
        ((1, 3), vec!["cut".into()])
    );
    killed.truncate(killed.len() - 3);
    assert_eq!(with_map(killed).weights("in --metric samples")["main"], (1, 2));

    let whole = shop(false).file();
    assert_eq!(with_map(whole[..whole.len() - 5].to_vec()).losses(), ["cut"]);
    assert_has(&Scratch::with(&whole[..50]).error("in"), "header of this perf.data");
}

#[test]
fn samples_that_perf_lost_are_a_loss() {
    let scratch = with_map(shop(false).lost(70).lost(2).file());
    assert_eq!(scratch.json("in")["losses"][0]["count"], 72);
}

#[test]
fn a_fork_has_its_parents_code_until_it_execs() {
    let mut data = PerfData::new(false);
    data.fork(5, 9).sample(6, 9, &[JIT]).exec(7, 9, "gzip").map(8, 9, JIT, "/no/such/gzip");
    let scratch = with_map(data.sample(9, 9, &[JIT]).file());
    let stacks = scratch.stacks("in --threads --metric samples");
    assert_eq!(stacks, ["gzip;[unknown] 1", "shop;main 1"]);
    assert_has(&scratch.text("top in"), "binary is missing: /no/such/gzip");
}

#[test]
fn an_address_has_the_code_that_was_there_at_the_time() {
    let mut data = PerfData::new(false);
    data.map(3, PID, 0x1000, &format!("/gone/jit-{PID}.dump"));
    data.sample(5, PID, &[JIT]).sample(15, PID, &[JIT]).sample(25, PID, &[JIT]);
    let dump = Jitdump::new(PID, 62).load(10, JIT, "old", b"\xc3").load(20, JIT, "new", b"\xc3");
    let scratch = Scratch::with(data.file()).and(&format!("jit-{PID}.dump"), &dump.0.all);
    assert_eq!(scratch.stacks("in --metric samples"), ["[unknown] 1", "new 1", "old 1"]);

    let scratch = scratch.and(&format!("jit-{PID}.dump"), &dump.0.all[..dump.0.all.len() - 1]);
    assert_eq!(scratch.stacks("in --metric samples"), ["[unknown] 1", "old 2"]);
    assert_has(&column(&scratch.json("in")["losses"], "message")[0], "ends inside a record");
}

#[test]
fn code_of_another_run_is_refused() {
    let others = [
        (Jitdump::new(77, 62).load(10, JIT, "f", b"\xc3"), "of process 77"),
        (Jitdump::new(PID, 62).load(10, 0x9000_0000, "f", b"\xc3"), "at addresses"),
        (Jitdump::new(PID, 62).load(99 * writer::SECOND, JIT, "f", b"\xc3"), "at another time"),
    ];
    for (dump, why) in others {
        let scratch = Scratch::with(shop(false).file()).and("other", dump.0.all);
        let message = scratch.error("top in other");
        assert_has(&message, "other is from a different run");
        assert_has(&message, why);
        assert_has(&scratch.error("top other"), "together with the perf.data");
    }
}
