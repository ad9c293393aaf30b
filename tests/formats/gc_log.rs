//! HotSpot's GC logs.

use crate::support::{Scratch, assert_has, column};

/// A run of ten seconds, of which ten collections take half.
fn log(pause: &str) -> Scratch {
    let mut text = "[0.010s][info][gc,init] Heap Max Capacity: 100M\n".to_owned();
    for id in 1..=10 {
        text += &format!("[{id}.000s][info][gc] GC({id}) Pause {pause} 500.000ms\nsome output\n");
    }
    Scratch::with(text)
}

fn kinds(log: &Scratch) -> Vec<String> {
    column(&log.json("doctor in")["findings"], "kind")
}

#[test]
fn the_cause_and_the_heap_after_each_pause_tell_the_troubles_apart() {
    assert_eq!(kinds(&log("Full (System.gc()) 95M->90M(100M)")), ["explicit-gc"]);
    assert_eq!(kinds(&log("Full (Allocation Failure) 99M->90M(100M)")), ["heap-full"]);
    assert_eq!(kinds(&log("Young (Normal) (G1 Evacuation Pause) 99M->9M(100M)")), ["gc-heavy"]);
}

#[test]
fn the_cost_is_the_share_of_the_run_since_the_vm_started() {
    let answer = log("Full (System.gc()) 9M->5M(100M)").json("doctor in");
    assert_eq!(answer["findings"][0]["cost"], 0.5);
}

#[test]
fn young_collections_show_a_full_heap_only_if_it_stays_full_to_the_end() {
    let with_last = |left: u32| {
        let line = |id: u32, left| {
            format!(
                "[{id}.000s][info][gc] GC({id}) Pause Young (Normal) 99M->{left}M(100M) 500.000ms\n"
            )
        };
        let full: String = (1..30).map(|id| line(id, 90)).collect();
        let limit = "[0.010s][info][gc,init] Heap Max Capacity: 100M\n";
        kinds(&Scratch::with(format!("{limit}{full}{}", line(30, left))))
    };
    assert_eq!(with_last(90), ["heap-full"]);
    assert_eq!(with_last(20), ["gc-heavy"]);
}

#[test]
fn the_summary_has_the_findings() {
    assert_has(&log("Full (System.gc()) 9M->5M(100M)").text("in"), "forces full garbage");
}
