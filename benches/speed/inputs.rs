//! Generated inputs. Each has a fixed set of functions and stacks, so that a longer one holds no
//! more distinct data.

use std::io::{Result, Write};

/// Writes `records` records of one format.
pub(crate) type Generator = fn(records: usize, out: &mut dyn Write) -> Result<()>;

const FUNCTIONS: usize = 2_000;
const STACKS: usize = 5_000;

fn scramble(seed: usize) -> usize {
    ((seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}

/// The functions of a record's stack, root first. Stacks share their roots, as real ones do.
fn stack(record: usize) -> impl DoubleEndedIterator<Item = usize> {
    let stack = scramble(record) % STACKS;
    (0..30 + stack % 20).map(move |depth| {
        scramble(depth * STACKS + (stack >> 12usize.saturating_sub(depth / 3))) % FUNCTIONS
    })
}

fn joined(parts: impl Iterator<Item = String>, separator: &str) -> String {
    parts.collect::<Vec<_>>().join(separator)
}

pub(crate) fn folded(records: usize, out: &mut dyn Write) -> Result<()> {
    let frame = |function| format!("com/example/shop/Service{function}.handleRequest_[j]");
    (0..records).try_for_each(|record| writeln!(out, "{} 1", joined(stack(record).map(frame), ";")))
}

pub(crate) fn perf_script(records: usize, out: &mut dyn Write) -> Result<()> {
    for record in 0..records {
        writeln!(
            out,
            "node 4242 {}.{:06}:     500000 cpu-clock: ",
            100 + record / 2000,
            record % 2000 * 500
        )?;
        for function in stack(record).rev() {
            writeln!(
                out,
                "\t    7f3a{function:08x} JS:*handle{function} \
                 /srv/shop/service.js:{function}:9+0x1c (/tmp/perf-4242.map)"
            )?;
        }
        writeln!(out)?;
    }
    Ok(())
}

pub(crate) fn hprof(records: usize, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "JAVA PROFILE 1.0.1, created Mon Jan  5 10:00:00 2026\n\n--------\n")?;
    for record in 0..records {
        writeln!(out, "TRACE {}:", 300_000 + record)?;
        for function in stack(record).rev() {
            writeln!(
                out,
                "\tcom.example.shop.Service{function}.handle(Service{function}.java:12)"
            )?;
        }
    }
    writeln!(
        out,
        "CPU SAMPLES BEGIN (total = {records}) Mon Jan  5 10:01:00 2026\nrank   self  accum   \
         count trace method"
    )?;
    for record in 0..records {
        writeln!(
            out,
            "{:4}  0.00% 50.00%       1 {} com.example.shop.Service.handle",
            record + 1,
            300_000 + record
        )?;
    }
    writeln!(out, "CPU SAMPLES END")
}

pub(crate) fn tick_log(records: usize, out: &mut dyn Write) -> Result<()> {
    let address = |function: usize| 0x3f00_0000_0000 + function * 0x400;
    writeln!(out, "v8-version,11,3,244,8,-node.38,0\nprofiler,begin,1000")?;
    for function in 0..FUNCTIONS {
        let start = address(function);
        writeln!(
            out,
            "code-creation,JS,13,{function},{start:#x},1000,handle{function} \
             /srv/shop.js:{function}:9,{:#x},*",
            start << 1
        )?;
    }
    for record in 0..records {
        let frames = joined(
            stack(record).rev().map(|function| format!("{:#x}", address(function) + 0x20)),
            ",",
        );
        let (leaf, callers) = frames.split_once(',').expect("a stack has many frames");
        writeln!(out, "tick,{leaf},{},0,0x0,0,{callers}", 5000 + record * 1000)?;
    }
    Ok(())
}

pub(crate) fn openj9(records: usize, out: &mut dyn Write) -> Result<()> {
    for record in 0..records {
        let level = ["cold", "warm", "hot"][record % 3];
        let method = format!(
            "com/example/shop/Service{}.handle(Ljava/lang/String;J)Z",
            scramble(record) % FUNCTIONS
        );
        writeln!(
            out,
            " ({level}) Compiling {method}  OrdinaryMethod j9m=0000000000397558  t={record} \
             compThreadID=0 memLimit=262144 KB"
        )?;
        write!(
            out,
            "+ ({level}) {method} @ 00007FB22D51C000-00007FB22D51C73E OrdinaryMethod - Q_SZ=8 \
             Q_SZI=5 QW=48 "
        )?;
        writeln!(
            out,
            "j9m=0000000000397558 bcsz=105 time=789us mem=[region=4800 system=16384]KB \
             compThreadID=0 queueTime=1436us"
        )?;
    }
    Ok(())
}

pub(crate) fn hotspot_xml(records: usize, out: &mut dyn Write) -> Result<()> {
    let compilation = |id: usize| {
        let (class, seconds) = (scramble(id) % FUNCTIONS, id as f64 / 1000.0);
        format!(
            "compile_id='{id}' level='4' method='com.example.Service{class} handle (J)Z' \
             bytes='105' stamp='{seconds:.3}'"
        )
    };
    writeln!(
        out,
        "<?xml version='1.0' encoding='UTF-8'?>\n<hotspot_log version='160 1' process='42' \
         time_ms='0'>\n<tty>"
    )?;
    (1..=records).try_for_each(|id| {
        writeln!(out, "<nmethod compiler='c2' size='896' {}/>", compilation(id))
    })?;
    writeln!(out, "</tty>\n<compilation_log thread='7'>")?;
    for id in 1..=records {
        writeln!(out, "<task {}>", compilation(id))?;
        for bci in 0..60 {
            writeln!(
                out,
                "<bc code='153' bci='{bci}'/>\n<branch target_bci='9' taken='4' not_taken='6000' \
                 cnt='6004' prob='0.0006'/>"
            )?;
        }
        writeln!(
            out,
            "<task_done success='1' nmsize='896' stamp='{:.3}'/>\n</task>",
            (id + 1) as f64 / 1000.0
        )?;
    }
    writeln!(out, "</compilation_log>\n</hotspot_log>")
}

/// Each record is one turn of a loop of sixteen instructions.
pub(crate) fn simulator(records: usize, out: &mut dyn Write) -> Result<()> {
    let instruction = |index: usize| {
        if index == 15 { ("17fffff1", "b #-0x3c") } else { ("91000400", "add x0, x0, #0x1 (1)") }
    };
    writeln!(out, "kind = TURBOFAN_JS\nname = sum\n\nInstructions (size = 64)")?;
    for (index, (bytes, text)) in (0..16).map(instruction).enumerate() {
        writeln!(
            out,
            "{:#x}  {:4x}  {bytes}       {text}",
            0x55d0_c0a0_1000 + index * 4,
            index * 4
        )?;
    }
    let line = |(index, (bytes, text))| {
        format!("{:#018x}  {bytes}\t\t{text}\n", 0x55d0_c0a0_1000usize + index * 4)
    };
    let turn: String = (0..16).map(instruction).enumerate().map(line).collect();
    writeln!(out)?;
    (0..records).try_for_each(|_| out.write_all(turn.as_bytes()))
}

/// Each record is a node of the call tree, with one sample.
pub(crate) fn cpuprofile(records: usize, out: &mut dyn Write) -> Result<()> {
    write!(out, r#"{{"nodes":[{{"id":1,"callFrame":{{"functionName":"(root)"}}}}"#)?;
    for id in 2..records + 2 {
        let function = scramble(id) % FUNCTIONS;
        write!(
            out,
            r#",{{"id":{id},"callFrame":{{"functionName":"handle{function}","scriptId":"7","url":"file:///srv/shop/"#
        )?;
        write!(
            out,
            r#"service.js","lineNumber":{function},"columnNumber":9}},"hitCount":1,"parent":{}}}"#,
            id / 2
        )?;
    }
    let list =
        |value: fn(usize) -> usize| joined((2..records + 2).map(|id| value(id).to_string()), ",");
    write!(
        out,
        r#"],"startTime":0,"endTime":{},"samples":[{}],"timeDeltas":[{}]}}"#,
        records * 1000,
        list(|id| id),
        list(|_| 1000)
    )
}

pub(crate) fn chrome_trace(records: usize, out: &mut dyn Write) -> Result<()> {
    write!(out, r#"{{"traceEvents":["#)?;
    for record in 0..records {
        let (start, length) = (record / 4 * 100 + record % 4 * 10, 90 - record % 4 * 20);
        let (comma, name) = (if record == 0 { "" } else { ",\n" }, scramble(record) % 12);
        write!(
            out,
            r#"{comma}{{"pid":1,"tid":1,"ts":{start},"ph":"X","cat":"v8","name":"Task{name}","dur":{length},"args":{{"url":"file:///srv/shop/service.js"}}}}"#
        )?;
    }
    write!(out, "]}}")
}

pub(crate) fn distinct_functions(records: usize, out: &mut dyn Write) -> Result<()> {
    (0..records).try_for_each(|n| {
        writeln!(out, "main;module{};function{n} {}", n % 1000, 1 + scramble(n) % 9)
    })
}

/// One stack of `records` distinct frames, and one of as many recursive calls.
pub(crate) fn deep_stack(records: usize, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "{} 5", joined((0..records).map(|depth| format!("level{depth}")), ";"))?;
    writeln!(out, "{}leaf 3", "walk;".repeat(records - 1))
}

/// Each record is a call between two random functions, so there are cycles everywhere.
pub(crate) fn call_graph(records: usize, out: &mut dyn Write) -> Result<()> {
    let functions = records / 10;
    writeln!(out, "events: Ir")?;
    for caller in 0..functions {
        writeln!(out, "fn=f{caller}\n1 {}", 1000 + scramble(caller) % 9000)?;
        for call in caller * 10..caller * 10 + 10 {
            writeln!(
                out,
                "cfn=f{}\ncalls=1 1\n1 {}",
                scramble(call) % functions,
                100 + scramble(call + 1) % 9000
            )?;
        }
    }
    Ok(())
}
