//! .NET's EventPipe traces.

use crate::support::{Scratch, assert_has, column};

const RUNTIME: &str = "Microsoft-Windows-DotNETRuntime";
const RUNDOWN: &str = "Microsoft-Windows-DotNETRuntimeRundown";
const SAMPLER: &str = "Microsoft-DotNETCore-SampleProfiler";
const QUICK_JITTED: u32 = 0x8 | 3 << 7;
const PRECOMPILED: u32 = 0;

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect()
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// Writes a trace of one thread, with a block for each event. A tick is a millisecond.
struct Trace {
    bytes: Vec<u8>,
    events: u32,
}

impl Trace {
    fn new() -> Self {
        let mut trace =
            Self { bytes: b"Nettrace\x14\0\0\0!FastSerialization.1".to_vec(), events: 0 };
        trace.open("Trace");
        trace.bytes.extend(words(&[0, 0, 0, 0, 0, 0, 1000, 0, 4, 77, 2, 0]));
        trace.bytes.push(6);
        trace
    }

    fn open(&mut self, name: &str) {
        self.bytes.extend(
            [&[5, 5, 1], &words(&[4, 4, name.len() as u32])[..], name.as_bytes(), &[6]].concat(),
        );
    }

    fn block(&mut self, name: &str, content: &[u8]) {
        self.open(name);
        self.bytes.extend(words(&[content.len() as u32]));
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.bytes.extend(content);
        self.bytes.push(6);
    }

    /// Its header is not compressed, as the fixture's are. Every id is the event's number.
    fn event(&mut self, provider: &str, id: u32, time: u32, payload: &[u8]) {
        self.events += 1;
        let number = self.events;
        let description = [words(&[number]), utf16(provider), words(&[id])].concat();
        for (name, payload) in [("MetadataBlock", &description[..]), ("EventBlock", payload)] {
            let header = words(&[4, 0, number, number, 7, 0, 7, 0, 0, number, time, 0]);
            self.block(
                name,
                &[&header, &[0; 32][..], &words(&[payload.len() as u32]), payload].concat(),
            );
        }
    }

    /// `addresses` are leaf first.
    fn sample(&mut self, time: u32, is_managed: bool, addresses: &[u32]) {
        let header = words(&[self.events + 1, 1, 4 * addresses.len() as u32]);
        self.block("StackBlock", &[header, words(addresses)].concat());
        self.event(SAMPLER, 0, time, &words(&[1 + u32::from(is_managed)]));
    }

    /// The code is 16 bytes, and the method's id is its address plus the time.
    fn method(&mut self, provider: &str, time: u32, path: &str, address: u32, flags: u32) {
        let (class, name) = path.rsplit_once('.').unwrap();
        let numbers = words(&[address + time, 0, 0, 0, address, 0, 16, 0, flags]);
        let payload = [numbers, utf16(class), utf16(name), utf16("void  ()")].concat();
        self.event(provider, if provider == RUNDOWN { 144 } else { 143 }, time, &payload);
    }

    fn saved(&self) -> Scratch {
        Scratch::with([&self.bytes[..], &[1]].concat())
    }
}

#[test]
fn an_address_is_of_the_method_that_was_there_at_the_time() {
    let mut trace = Trace::new();
    trace.method(RUNTIME, 1, "A.First", 0x200, QUICK_JITTED);
    // The caller's return address is just past its end.
    trace.sample(2, true, &[0x204, 0x110]);
    trace.method(RUNTIME, 3, "A.Second", 0x1fc, QUICK_JITTED);
    trace.sample(4, true, &[0x204, 0x110]);
    trace.method(RUNDOWN, 9, "A.Main", 0x100, PRECOMPILED);
    let scratch = trace.saved();
    assert_eq!(scratch.stacks("in"), ["A.Main;A.First 1", "A.Main;A.Second 1"]);
    assert_eq!(scratch.json("compiles in")["levels"], serde_json::json!({"QuickJitted": 2}));
    assert!(scratch.losses().is_empty());
}

#[test]
fn a_thread_outside_managed_code_is_not_the_application() {
    let mut trace = Trace::new();
    trace.method(RUNDOWN, 0, "A.Main", 0x100, PRECOMPILED);
    trace.method(RUNDOWN, 0, "System.Threading.Thread.Sleep", 0x200, PRECOMPILED);
    trace.sample(1, true, &[0x104]);
    trace.sample(2, false, &[0x104]);
    trace.sample(3, false, &[0x204, 0x104]);
    assert_eq!(trace.saved().split("in"), ["application 1", "idle 1", "unattributed 1"]);
}

#[test]
fn only_the_collectors_suspensions_are_pauses() {
    let mut trace = Trace::new();
    for (reason, start, end) in [(1, 100, 500), (0, 600, 1000)] {
        trace.event(RUNTIME, 9, start, &words(&[reason]));
        trace.event(RUNTIME, 3, end, &[]);
    }
    let finding = &trace.saved().json("doctor in")["findings"][0];
    assert_eq!((&finding["kind"], &finding["share"]), (&"gc-heavy".into(), &0.4.into()));
}

#[test]
fn dropped_events_and_a_missing_end_are_losses() {
    let mut trace = Trace::new();
    trace.sample(1, true, &[0x104]);
    assert_eq!(Scratch::with(&trace.bytes).losses(), ["cut"]);
    trace.events += 5;
    trace.sample(2, true, &[0x104]);
    let loss = &trace.saved().json("in")["losses"][0];
    assert_eq!((&loss["kind"], &loss["count"]), (&"dropped".into(), &5.into()));
}

/// The program spends 180 ms in `Bake`, allocates for 60 ms in `Wrap`, sleeps, and calls
/// `GC.Collect`. By the runtime's own count it had 3 collections, with 37 ms of pauses.
#[test]
fn the_runtimes_own_trace_has_samples_tiers_compilations_and_collections() {
    let scratch = Scratch::of("nettrace/oven.nettrace.gz");
    assert_eq!(column(&scratch.json("top in --by own")["functions"], "name")[0], "Oven.Mix");
    assert_eq!(
        column(&scratch.json("top in --by own --metric alloc")["functions"], "name")[0],
        "Oven.Wrap"
    );
    assert_has(&scratch.text("compiles in --function Mix"), "OptimizedTier1OSR");
    assert!(!scratch.weights("in").keys().any(|name| name.contains("PollGC")));
    assert_has(&scratch.text("timeline in"), "QuickJitted");
    let costs = scratch.json("split in")["unsampled"].clone();
    let pauses = costs.as_array().unwrap().iter().find(|cost| cost["activity"] == "gc").unwrap();
    assert!((36..41).contains(&(pauses["time_ns"].as_u64().unwrap() / 1_000_000)), "{pauses}");
    assert!(!scratch.json("in").to_string().contains("/srv/bakery"));
}
