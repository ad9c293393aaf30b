//! V8 simulator traces: counts, call stacks, and `annotate`.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::support::{Scratch, assert_has, column};
use jitlens_import::{Options, read};

const CART: &str = "v8-sim-trace/cart.trace";

#[derive(Clone, Copy, Debug)]
enum Cpu {
    S390,
    Ppc,
    Arm,
    Arm64,
    Mips,
    Riscv,
    Loong,
}

/// Writes a trace in which every instruction is four bytes long.
struct Trace {
    cpu: Cpu,
    text: String,
    memory: BTreeMap<u64, String>,
    lines: u64,
}

impl Trace {
    fn new(cpu: Cpu) -> Self {
        Self { cpu, text: String::new(), memory: BTreeMap::new(), lines: 0 }
    }

    /// `code` is instructions with `;` between them.
    fn list(self, name: &str, start: u64, code: &str) -> Self {
        self.list_as(&format!("kind = FUNCTION\nname = {name}"), start, code)
    }

    fn list_as(mut self, header: &str, start: u64, code: &str) -> Self {
        writeln!(self.text, "{header}\nInstructions (size = {})", code.split(';').count() * 4)
            .unwrap();
        for (offset, text) in (0..).step_by(4).zip(code.split(';')) {
            writeln!(self.text, "{:#x}  {offset:4x}  00000013       {text}", start + offset)
                .unwrap();
        }
        writeln!(
            self.text,
            "\nSafepoints (size = 8)\n{:#x}     4  11111111 (sp -> fp)\n",
            start + 4
        )
        .unwrap();
        self.put(start, code)
    }

    /// Puts code in memory with no listing, as the collector does.
    fn put(mut self, start: u64, code: &str) -> Self {
        self.memory.extend((start..).step_by(4).zip(code.split(';').map(String::from)));
        self
    }

    fn say(mut self, text: &str) -> Self {
        self.text.push_str(text);
        self
    }

    /// Executes these instructions of the code at `start`.
    fn run(mut self, start: u64, indices: impl IntoIterator<Item = u64>) -> Self {
        for pc in indices.into_iter().map(|index| start + index * 4) {
            self.lines += 1;
            let (number, text) = (self.lines, &self.memory[&pc]);
            self.text.push_str(&match self.cpu {
                Cpu::S390 | Cpu::Ppc => format!("{number:05}  {pc:08x}  00000013       {text}\n"),
                Cpu::Arm => format!("  0x{pc:08x}  00000013       {text}\n"),
                Cpu::Arm64 => format!(
                    "0x{pc:016x}  00000013\t\t{text}\n# \x1b[1;34m  x0: 0x0000000000000001\x1b[m\n"
                ),
                Cpu::Mips => format!("  0x{pc:08x}  00000013       {text:<32}0000000007af3678\n"),
                Cpu::Riscv => format!("  0x{pc:012x}      00000013       {text:<29}\t \n"),
                Cpu::Loong => {
                    format!("  0x{pc:08x}   00000013       {text:<29}    0000000007af3678\n")
                }
            });
        }
        self
    }

    fn save(&self) -> Scratch {
        Scratch::with(&self.text)
    }
}

/// Each code object's name and count, hottest first.
fn code(scratch: &Scratch) -> Vec<String> {
    let json = scratch.json("annotate in");
    let row =
        |code: &serde_json::Value| format!("{} {}", code["name"].as_str().unwrap(), code["count"]);
    json["code"].as_array().unwrap().iter().map(row).collect()
}

fn counts(scratch: &Scratch, name: &str) -> Vec<u64> {
    let json = scratch.json(&format!("annotate in --function {name}"));
    json["code"][0]["instructions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["count"].as_u64().unwrap())
        .collect()
}

const A: u64 = 0x1000_0000;
const B: u64 = 0x2000_0000;
const C: u64 = 0x3000_0000;

#[test]
fn every_cpu_gives_counts_and_stacks() {
    let cpus = [
        (Cpu::S390, "basr\tr14,ip", "bcr\t0xf,r14"),
        (Cpu::Ppc, "bctrl", "blr"),
        (Cpu::Arm, "blxne ip", "ldmia sp!, {fp, pc}"),
        (Cpu::Arm64, "blr x16", "ret"),
        (Cpu::Riscv, "jalr      t6", "ret"),
        (Cpu::Loong, "jirl         ra, t7, 0", "jirl         zero_reg, ra, 0"),
    ];
    for (cpu, call, back) in cpus {
        let trace = Trace::new(cpu).list("main", A, &format!("add;{call};{back}")).list(
            "leaf",
            B,
            &format!("sub;{back}"),
        );
        let scratch = trace.run(A, 0..2).run(B, 0..2).run(A, [2]).save();
        assert_eq!(scratch.stacks("in"), ["main 3", "main;leaf 2"], "{cpu:?}");
    }
}

#[test]
fn mips_prints_a_delay_slot_before_its_branch() {
    let trace =
        Trace::new(Cpu::Mips).list("main", A, "jalr    t9;daddiu  sp;jalr    t9;nop;or      v0");
    let trace = trace.list("leaf", B, "jr      ra;mov     v0");
    let scratch = trace.run(A, [1, 0]).run(B, [1, 0]).run(A, [2]).run(B, [1, 0]).run(A, [4]).save();
    assert_eq!(scratch.stacks("in"), ["main 4", "main;leaf 4"]);
    assert_eq!(counts(&scratch, "main"), [1, 1, 1, 0, 1]);
}

#[test]
fn a_conditional_branch_on_arm_is_not_a_call() {
    let scratch =
        Trace::new(Cpu::Arm).list("spin", A, "subs;bls -4;bx lr").run(A, [0, 1, 0, 1, 2]).save();
    assert_eq!(scratch.stacks("in"), ["spin 5"]);
}

#[test]
fn names_are_whole_and_offsets_come_from_addresses() {
    let trace = Trace::new(Cpu::S390).list("shapes.half-area$1", A, "a;b1;c;d;e");
    let trace = trace.list_as("kind = LOAD_IC\nmajor_key = <NoCache>Stub\nname = area", B, "lg;lg");
    let scratch =
        trace.list_as("kind = BUILTIN", C, "lg").run(A, 0..5).run(B, 0..2).run(C, [0]).save();
    assert_eq!(code(&scratch), ["shapes.half-area$1 5", "LOAD_IC:area 2", "BUILTIN 1"]);
    // The listing has it as `10`.
    assert_eq!(scratch.json("annotate in")["code"][0]["instructions"][4]["offset"], 16);
}

#[test]
fn a_reused_address_counts_for_the_code_that_is_there_at_the_time() {
    let trace = Trace::new(Cpu::S390).list("first", A, "lg;stg").run(A, [0, 1]);
    let scratch = trace.list("second", A, "lg;stg").run(A, [0, 1, 0, 1]).save();
    assert_eq!(code(&scratch), ["second 4", "first 2"]);
}

#[test]
fn a_stub_that_is_listed_twice_is_one_object_with_the_later_name() {
    let scratch = Trace::new(Cpu::Arm)
        .list("Stub", A, "a;b1")
        .list("Stub(ADD)", A, "a;b1")
        .run(A, 0..2)
        .save();
    assert_eq!(code(&scratch), ["Stub(ADD) 2"]);
}

const PRICE: &str = "push;mov;mul;blx ip;add;sub;orr;bx lr";

/// `price` calls the collector, which moves it from B to C. Then it is called again.
fn moved(log: &str) -> Trace {
    let trace = Trace::new(Cpu::Arm).list("main", A, "blx ip;blx ip;bx lr").list("price", B, PRICE);
    let trace = trace
        .list("lookalike", B + 64, "push;mov;eor;blx ip;and;tst;cmp;bx lr")
        .put(64, "svc call rt redirected");
    let trace = trace.run(A, [0]).run(B, 0..4).run(64, [0]).say(log).put(C, PRICE);
    trace.run(C, 4..8).run(A, [1]).run(C, 0..4).run(64, [0]).run(C, 4..8).run(A, [2])
}

#[test]
fn moved_code_keeps_its_counts_and_says_how_many_are_inferred() {
    let scratch = moved("").save();
    assert_eq!(scratch.stacks("in"), ["main 3", "main;price 16", "main;price;(host call) 2"]);
    assert_eq!(counts(&scratch, "price"), [2; 8]);
    assert_eq!(scratch.json("annotate in")["code"][0]["inferred"], 12);
    assert_has(&scratch.text("top in"), "12 of 21 instructions are inferred");
}

#[test]
fn a_move_that_v8_logs_is_not_inferred() {
    let scratch = moved(&format!("code-move,{:#x},{:#x}\n", B - 0x40, C - 0x40)).save();
    assert_eq!(counts(&scratch, "price"), [2; 8]);
    assert_eq!(scratch.json("annotate in")["code"][0]["inferred"], 0);
}

#[test]
fn code_that_moves_onto_a_dead_listing_is_not_taken_for_it() {
    let trace = moved("")
        .list("dead", B, "push;mov;ldr;str;ldr;str;ldr;bx lr")
        .run(A, [0])
        .run(C, 0..4)
        .run(64, [0]);
    let scratch = trace.put(B, PRICE).run(B, 4..8).run(A, [1]).run(B, 0..3).save();
    assert_eq!(code(&scratch), ["price 27", "main 5", "(host call) 3"]);
}

#[test]
fn blocks_and_threads_change_nothing() {
    // The moved code shows what it is only after a loop of 2,800 lines, which any function could
    // begin with.
    let (ours, other) = ("push;subs;bne -4;mul;add;bx lr", "push;subs;bne -4;eor;and;bx lr");
    let mut trace = Trace::new(Cpu::Arm).list("ours", A, ours).list("other", B, other);
    for start in [C, C + 64, C + 128] {
        trace =
            trace.put(start, ours).run(start, [0]).run(start, [1, 2].repeat(1400)).run(start, 3..6);
    }
    assert_eq!(code(&trace.save()), ["ours 8412"]);
    let profile = |threads, block_bytes| {
        read("in", trace.text.as_bytes(), &Options { threads, block_bytes, ..Options::default() })
            .unwrap()
    };
    for (threads, block_bytes) in [(1, 1), (3, 100), (2, 50_000)] {
        assert!(
            profile(threads, block_bytes) == profile(1, 1 << 20),
            "{threads} threads, {block_bytes} bytes"
        );
    }
}

#[test]
fn recursion_tail_calls_and_exceptions_keep_the_stack_right() {
    let trace = Trace::new(Cpu::Arm64).list("main", A, "bl x;nop;add;ret").list(
        "walk",
        B,
        "cbz x0;bl x;br x16",
    );
    let trace = trace.list("throw", C, "ldr;br x1");
    // `walk` calls itself, the inner one jumps to `throw`, and `main` catches at its third
    // instruction.
    let scratch = trace.run(A, [0]).run(B, [0, 1, 0, 2]).run(C, 0..2).run(A, 2..4).save();
    assert_eq!(
        scratch.stacks("in"),
        ["main 3", "main;walk 2", "main;walk;throw 2", "main;walk;walk 2"]
    );
}

#[test]
fn a_deoptimised_function_goes_on_in_its_own_frame() {
    let trace = Trace::new(Cpu::Arm64).list("main", A, "bl x;ret").list("total", B, "nop;add;ret");
    let trace = trace
        .list_as("kind = OPTIMIZED_FUNCTION\nname = total", C, "mul;bl x")
        .put(64, "str;br x1");
    let scratch = trace.run(A, [0]).run(C, 0..2).run(64, 0..2).run(B, 1..3).run(A, [1]).save();
    assert_eq!(scratch.stacks("in"), ["main 2", "main;total 4", "main;total;(unlisted) 2"]);
    assert_eq!(
        column(&scratch.json("top in")["functions"][0]["tiers"], "tier"),
        ["full-codegen", "crankshaft"]
    );
}

#[test]
fn an_entry_stub_returns_to_cpp_unseen() {
    let trace = Trace::new(Cpu::Arm64)
        .list_as("kind = BUILTIN\nname = JSEntry", A, "blr x2;ret")
        .list("f", B, "ret");
    let scratch = trace.run(A, [0]).run(B, [0]).run(A, [1, 0]).run(B, [0]).run(A, [1]).save();
    assert_eq!(scratch.stacks("in"), ["JSEntry 4", "JSEntry;f 2"]);
}

#[test]
fn what_arm64_prints_onto_a_message_is_read() {
    let arguments = "Arguments: 0x0000000000000003, 0x00000000beeddead";
    let trace = Trace::new(Cpu::Arm64).say(arguments).list("late", A, "add;sub;ret");
    let scratch = trace
        .say(arguments)
        .run(A, [0])
        .say("No return value.")
        .run(A, [1])
        .say("hello")
        .run(A, [2])
        .save();
    assert_eq!((code(&scratch), scratch.losses()), (vec!["late 3".to_owned()], vec![]));
}

#[test]
fn a_torn_listing_is_a_loss_and_its_trace_lines_still_count() {
    let trace = Trace::new(Cpu::Arm64)
        .list("f", A, "add;ret")
        .say("kind = STUB\nInstructions (size = 8)\n0x2000     0  ad");
    let scratch = trace.run(A, 0..2).save();
    assert_eq!(code(&scratch), ["f 2"]);
    assert_has(&scratch.run("top in").stderr, "stdbuf");
}

#[test]
fn source_text_and_webassembly_headers_are_told_apart() {
    let source =
        "--- Raw source ---\n(n) {\nkind = 1;\nname = wrong\n}\n\n--- Code ---\nkind = BASELINE";
    let wasm =
        "--- WebAssembly code ---\nname: add\nindex: 0\nkind: wasm function\ncompiler: Liftoff";
    let scratch = Trace::new(Cpu::Arm64)
        .list_as(source, A, "a;br")
        .list_as(wasm, B, "ret")
        .run(A, 0..2)
        .run(B, [0])
        .save();
    assert_eq!(code(&scratch), ["(anonymous) 2", "add 1"]);
    assert_eq!(column(&scratch.json("annotate in")["code"], "tier"), ["sparkplug", "liftoff"]);
}

#[test]
fn a_cut_line_and_a_gap_in_the_numbering_are_losses() {
    let text = Trace::new(Cpu::S390).list("f", A, "lg;stg;lay").run(A, 0..3).text;
    let cut = Scratch::with(&text[..text.len() - "0013       lay\n".len()]);
    assert_eq!((code(&cut), cut.losses()), (vec!["f 2".to_owned()], vec!["cut".to_owned()]));
    let unended = Scratch::with(&text[..text.len() - "y\n".len()]);
    assert_eq!(
        (code(&unended), unended.losses()),
        (vec!["f 3".to_owned()], vec!["cut".to_owned()])
    );
    assert_eq!(Scratch::with(text.replace("00002  ", "junk  ")).losses(), ["malformed"]);
}

#[test]
fn a_file_that_lacks_the_trace_or_the_listings_says_how_to_record_both() {
    assert_has(
        &Trace::new(Cpu::Arm).list("f", A, "bx lr").save().error("annotate in"),
        "--trace-sim",
    );
    let unlisted = Trace::new(Cpu::Arm).put(A, "add;sub;bx lr").run(A, 0..3).save();
    assert_eq!(unlisted.stacks("in"), ["(unlisted) 3"]);
    assert_has(&unlisted.error("annotate in"), "--print-all-code");
    let message = Scratch::with("main;f 1\n").error("annotate in");
    assert_has(&message, "(folded stacks) has no listings");
    assert_has(&message, "d8 --trace-sim");
}

#[test]
fn cold_code_is_folded_unless_asked_for() {
    let trace =
        Trace::new(Cpu::Arm).list("f", A, "first;second;third;subs;bne -4;unused;unused;unused");
    let scratch = trace.run(A, 0..3).run(A, [3, 4].repeat(101)).save();
    let folded = scratch.text("annotate in");
    assert_eq!(folded.matches("… 3 cold instructions").count(), 2);
    assert!(!folded.contains("second") && !folded.contains("unused"), "{folded}");
    assert_has(&folded, "49.3%    101      12  0x1000000c  subs");
    assert_eq!(scratch.text("annotate in --cold").matches("unused").count(), 3);
    assert_eq!(counts(&scratch, "f"), [1, 1, 1, 101, 101, 0, 0, 0]);
}

#[test]
fn comments_and_remarks_stay_with_their_instruction() {
    let scratch = Scratch::with(format!(
        "kind = FUNCTION\nname = f\nInstructions (size = 8)\n0x1000     0  a7090000       \
         lghi\tr0,0     ;; debug: 7\n{0:61};; code: STUB\n{0:18};;; <@12,#10> return\n0x1004     \
         4  07fe           bcr\t0xf,r14\n\n00001  00001000  a7090000       lghi\tr0,0\n00002  \
         00001004  07fe           bcr\t0xf,r14\n",
        ""
    ));
    let rows = &scratch.json("annotate in")["code"][0]["instructions"];
    assert_eq!(column(rows, "text"), ["lghi r0,0 ;; debug: 7 ;; code: STUB", "bcr 0xf,r14"]);
    assert_eq!(rows[1]["comments"][0], ";;; <@12,#10> return");
}

#[test]
fn function_picks_a_whole_name_before_a_part() {
    let scratch = Scratch::of(CART);
    let names = |name: &str| {
        column(&scratch.json(&format!("annotate in --function {name}"))["code"], "name")
    };
    assert_eq!(names("JSEntry"), ["JSEntry"]);
    assert_eq!(names("jsentry"), ["JSEntry"]);
    assert_eq!(names("sentr"), ["JSEntryTrampoline", "JSEntry"]);
    assert_has(&scratch.error("annotate in --function discount"), "`discount`");
}

#[test]
fn the_csv_and_the_stacks_add_up_to_the_trace() {
    let scratch = Scratch::of(CART);
    let lines = String::from_utf8(scratch.read("in")).unwrap().matches("\t\t").count() as u64;
    let csv = scratch.text("annotate in --csv");
    let count = |row: &str| row.split(',').nth(5).unwrap().parse::<u64>().unwrap();
    assert_eq!(csv.lines().skip(1).map(count).sum::<u64>(), lines);
    assert_eq!(scratch.weights("in")["JSEntry"].1, lines);
}

#[test]
fn ignore_drops_a_listing_and_its_part_of_the_total() {
    let scratch = Scratch::of(CART);
    let json = scratch.json("annotate in --ignore ^total$");
    assert_eq!(json["total"], 872 - 348);
    assert_has(json["notes"][0].as_str().unwrap(), "by their own name");
}

const SIEVE: &str = "kind = TURBOFAN_JS\nname = sieve\nInstructions (size = 16)\n";

#[test]
fn a_prefixed_instruction_of_power10_is_one_of_eight_bytes() {
    let rows = [
        (0, "38600005       li r3, 5"),
        (4, "06000001|38800000 pli r4, 65536"),
        (12, "4e800020       blr"),
    ];
    let (mut listing, mut trace) = (SIEVE.to_owned(), String::new());
    for (number, (offset, text)) in (1..).zip(rows) {
        let address = 0x7f3a_1000_4040_u64 + offset;
        listing += &format!("{address:#x}  {offset:4x}  {text}\n");
        trace += &format!("{number:05}  {address:x}  {text}\n");
    }
    let scratch = Scratch::with(format!("{listing}\n{trace}"));
    assert_eq!(scratch.stacks("in"), ["sieve 3"]);
    let prefixed = &scratch.json("annotate in")["code"][0]["instructions"][1];
    assert_eq!((&prefixed["offset"], &prefixed["text"]), (&4.into(), &"pli r4, 65536".into()));
    assert!(scratch.losses().is_empty());
}

#[test]
fn riscv_calls_the_host_with_ecall_and_a_cut_in_a_lines_text_is_a_loss() {
    let text = format!(
        "{SIEVE}0x7f3a10004040  0  000f80e7  jalr t6\n0x7f3a10004044  4  00008067  ret\n\n  \
         0x7f3a10004040      000f80e7       jalr      t6\n  \
         0x55d0c2b00018      00000073       ecall\n  \
         0x7f3a10004044      00008067       ret"
    );
    let whole = Scratch::with(&text);
    assert_eq!(whole.stacks("in"), ["sieve 2", "sieve;(host call) 1"]);
    assert!(whole.losses().is_empty());
    assert_eq!(Scratch::with(&text[..text.len() - 1]).losses(), ["cut"]);
}
