//! `cargo bench [-- SECTION…]`: the binary on generated input, each time beside a yardstick from
//! the same run.
//!
//! The sections are `throughput`, `growth`, `shapes`, `fleet` and `start-up`. Peak memory needs GNU
//! `time`.

mod inputs;

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use inputs::Generator;

/// A format, its usual command, and the number of records in about 60 MB.
const FORMATS: [(&str, &str, Generator, usize); 9] = [
    ("folded", "flame -o out.svg", inputs::folded, 32_000),
    ("perf script", "convert --to folded", inputs::perf_script, 18_000),
    ("hprof", "tree", inputs::hprof, 26_000),
    ("V8 tick log", "tree --bottom-up", inputs::tick_log, 100_000),
    ("OpenJ9 log", "timeline", inputs::openj9, 140_000),
    ("HotSpot XML", "compiles", inputs::hotspot_xml, 9_000),
    ("simulator trace", "annotate", inputs::simulator, 75_000),
    ("cpuprofile", "top", inputs::cpuprofile, 330_000),
    ("Chrome trace", "top", inputs::chrome_trace, 480_000),
];

const SHAPES: [(&str, Generator, usize); 5] = [
    ("a million functions", inputs::distinct_functions, 1_000_000),
    ("a stack 100,000 deep", inputs::deep_stack, 100_000),
    ("50,000 calls, with cycles", inputs::call_graph, 50_000),
    ("a 500 MB cpuprofile", inputs::cpuprofile, 2_750_000),
    ("a 500 MB Chrome trace", inputs::chrome_trace, 4_000_000),
];

const COMMANDS: [&str; 12] = [
    "",
    "top",
    "tree",
    "tree --bottom-up",
    "callers -f 1",
    "split",
    "doctor",
    "flame -o out.svg",
    "convert --to folded",
    "convert --to pprof",
    "diff input",
    "report -o out.html",
];

struct Bench {
    folder: tempfile::TempDir,
    has_gnu_time: bool,
}

impl Bench {
    fn generate(&self, name: &str, generator: Generator, records: usize) -> io::Result<PathBuf> {
        let path = self.folder.path().join(name);
        let mut out = BufWriter::new(File::create(&path)?);
        generator(records, &mut out).and_then(|()| out.flush()).and(Ok(path))
    }

    /// Runs jitlens, under GNU `time` if `peak` is wanted, and with `pipe` on its standard input.
    fn run(&self, words: &str, pipe: Option<&Path>, peak: bool) -> io::Result<()> {
        let timer: &[&str] =
            if peak && self.has_gnu_time { &["time", "-f", "%M", "-o", "peak"] } else { &[] };
        let mut words = timer
            .iter()
            .copied()
            .chain([env!("CARGO_BIN_EXE_jitlens")])
            .chain(words.split_whitespace());
        let mut command = Command::new(words.next().expect("the binary is always there"));
        command
            .args(words)
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = command.spawn()?;
        if let (Some(mut stdin), Some(path)) = (child.stdin.take(), pipe) {
            io::copy(&mut File::open(path)?, &mut stdin)?;
        }
        child
            .wait()?
            .success()
            .then_some(())
            .ok_or_else(|| io::Error::other(format!("{command:?} failed")))
    }

    /// The best time in seconds, and the peak memory in words.
    fn measure(&self, runs: usize, words: &str, pipe: Option<&Path>) -> io::Result<(f64, String)> {
        let seconds = best_of(runs, || self.run(words, pipe, true))?;
        let kilobytes = fs::read_to_string(self.folder.path().join("peak"))
            .ok()
            .and_then(|text| text.trim().parse::<u64>().ok());
        Ok((seconds, kilobytes.map_or("? MB".to_owned(), |size| format!("{} MB", size >> 10))))
    }

    fn throughput(&self) -> io::Result<()> {
        for (format, command, generator, records) in FORMATS {
            let path = self.generate("input", generator, records * 2)?;
            let plain = best_of(5, || read_through(&path))?;
            let (seconds, peak) = self.measure(5, &format!("{command} input"), None)?;
            let speed = path.metadata()?.len() as f64 / 1e6 / seconds;
            println!(
                "{format:16} {command:20} {speed:5.0} MB/s {:5.1} × a plain read {peak:>8}",
                seconds / plain
            );
        }
        Ok(())
    }

    fn growth(&self) -> io::Result<()> {
        for (format, command, generator, records) in FORMATS {
            let piped = |records| {
                self.measure(
                    3,
                    &format!("{command} -"),
                    Some(&self.generate("input", generator, records)?),
                )
            };
            let ((once, small), (tenfold, large)) = (piped(records)?, piped(records * 10)?);
            println!(
                "{format:16} ten times the input, piped: {:5.1} × the time {small:>8} → {large}",
                tenfold / once
            );
        }
        Ok(())
    }

    fn shapes(&self) -> io::Result<()> {
        for (shape, generator, records) in SHAPES {
            println!("{shape}");
            self.generate("input", generator, records)?;
            for command in COMMANDS {
                let (seconds, peak) = self.measure(1, &format!("{command} input"), None)?;
                println!(
                    "  {:20} {seconds:6.2} s {peak:>8}",
                    if command.is_empty() { "summary" } else { command }
                );
            }
        }
        Ok(())
    }

    fn fleet(&self) -> io::Result<()> {
        fs::create_dir(self.folder.path().join("fleet"))?;
        for host in 0..1000 {
            self.generate(&format!("fleet/{host}"), inputs::perf_script, 200)?;
        }
        let (one_thread, _) = self.measure(3, "top fleet --jobs 1", None)?;
        let (seconds, peak) = self.measure(3, "top fleet", None)?;
        println!(
            "1,000 profiles merged: {seconds:.2} s, {:.1} × as fast as on one thread {peak:>8}",
            one_thread / seconds
        );
        Ok(())
    }

    fn start_up(&self) -> io::Result<()> {
        let version = best_of(200, || self.run("--version", None, false))?;
        for (format, _, generator, _) in
            FORMATS.into_iter().filter(|(format, ..)| *format != "V8 tick log")
        {
            self.generate("input", generator, 5)?;
            let seconds = best_of(200, || self.run("input", None, false))?;
            println!(
                "{format:16} the summary of a small file: {:.1} × the time of --version",
                seconds / version
            );
        }
        Ok(())
    }
}

fn best_of(runs: usize, mut run: impl FnMut() -> io::Result<()>) -> io::Result<f64> {
    (0..runs).try_fold(f64::MAX, |best, _| {
        let start = Instant::now();
        run().map(|()| best.min(start.elapsed().as_secs_f64()))
    })
}

/// What `wc -l` does, less the counting.
fn read_through(path: &Path) -> io::Result<()> {
    let (mut file, mut buffer) = (File::open(path)?, vec![0; 256 << 10]);
    while file.read(&mut buffer)? > 0 {}
    Ok(())
}

fn main() -> io::Result<()> {
    type Section = fn(&Bench) -> io::Result<()>;
    let sections: [(&str, Section); 5] = [
        ("throughput", Bench::throughput),
        ("growth", Bench::growth),
        ("shapes", Bench::shapes),
        ("fleet", Bench::fleet),
        ("start-up", Bench::start_up),
    ];
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let has_gnu_time =
        Command::new("time").arg("--version").output().is_ok_and(|output| output.status.success());
    let bench = Bench { folder: tempfile::tempdir()?, has_gnu_time };
    for (name, section) in sections
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        println!("\n## {name}");
        section(&bench)?;
    }
    Ok(())
}
