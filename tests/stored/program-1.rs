//! A program that was written against the library of the first release. `program-1.txt` is what it
//! printed then. Neither is ever edited.

use std::fmt::Write;

use jitlens::compiles::{Compiles, Deoptimised, Failures, JitFunction, LevelTotals, ReasonCount, SlowCompilation};
use jitlens::diff::{ActivityChange, Change, CountChange, Diff, FunctionChange};
use jitlens::split::{ActivityShare, Part, RuleShare, Split, UnsampledCost};
use jitlens::top::{TierWeight, Top, TopRow};
use jitlens::{Amount, Basis, By, Error, ErrorKind, Loss, LossKind, Metric, Name, Place, Profile, Result, Rules, Unit};

macro_rules! say {
    ($out:ident, $($value:expr),+) => {
        writeln!($out, "{}", [$(format!("{:?}", $value)),+].join(" ")).unwrap()
    };
}

fn can_be_shared<T: Clone + std::fmt::Debug + Send + Sync + 'static>() {}

fn amount(amount: Amount) -> (String, Option<u64>, f64) {
    (amount.to_string(), amount.as_u64(), amount.as_f64())
}

fn top(out: &mut String, top: &Top) {
    let Top { metric: Metric { name, unit, basis, .. }, total, by, functions, omitted, notes: _, .. } = top;
    say!(out, name, *unit == Unit::Count, *basis == Basis::Sampled, amount(*total), by, omitted);
    for TopRow { name, own, total: under, tiers, .. } in functions.iter().take(3) {
        let Name { name: spelled, demangled, module, file, line, .. } = name;
        say!(out, name.readable(), spelled, demangled, module, file, line, amount(*own), under.share_of(*total));
        for TierWeight { tier, own, .. } in tiers {
            say!(out, tier, amount(*own));
        }
    }
}

fn split(out: &mut String, split: &Split) {
    let Split { metric, total, vms, activities, tiers, kernel, rules, unsampled, notes: _, .. } = split;
    say!(out, metric.name, amount(*total), vms, split.activity("gc").map(|gc| gc.share));
    for ActivityShare { name, value, share, interval, measured, .. } in activities {
        say!(out, name, amount(*value), share, interval.map(|ends| ends.map(|it| (it * 1e3).round())), measured);
    }
    for Part { name, value, share, .. } in tiers.iter().chain(kernel) {
        say!(out, name, amount(*value), share);
    }
    for RuleShare { activity, rule: _, vm, value, share, .. } in rules.iter().take(1) {
        say!(out, activity, vm, amount(*value), share);
    }
    for UnsampledCost { activity, time_ns, share, origin: _, .. } in unsampled {
        say!(out, activity, time_ns, share.map(|it| (it * 1e3).round()));
    }
}

fn compiles(out: &mut String, it: &Compiles) {
    say!(out, it.compiled, it.levels, it.failed, it.failed_known, it.deopts, it.deopts_known, it.threshold_ns);
    say!(out, it.osr, it.native, it.time_ns, it.code_bytes, it.longest_queue, it.code_cache_full);
    for LevelTotals { level, count, time_ns, code_bytes, .. } in &it.by_level {
        say!(out, level, count, time_ns, code_bytes);
    }
    for SlowCompilation { function, level, osr, at_ns, time_ns, code_bytes, .. } in it.slowest.iter().take(2) {
        say!(out, function.as_ref().map(|it| &it.name), level, osr, at_ns, time_ns, code_bytes);
    }
    for Failures { reason, count, lasting, functions, .. } in &it.failures {
        say!(out, reason, count, lasting, functions.len());
    }
    for Deoptimised { function, count, thrown_away, reasons, .. } in it.deoptimised.iter().take(2) {
        let JitFunction { name, signature, file, line, .. } = function;
        say!(out, name, signature, file, line, count, thrown_away, reasons.len());
    }
    for ReasonCount { reason, count, .. } in &it.deopt_reasons {
        say!(out, reason, count);
    }
}

fn diff(out: &mut String, diff: &Diff) {
    let Diff { runs, metric, total, scale, allowance, functions, activities, jit, notes: _, .. } = diff;
    say!(out, runs, metric.as_ref().map(|it| &it.name), total.map(|it| amount(it.after)), scale, allowance);
    for FunctionChange { name, change, regression, members, .. } in functions.iter().take(1) {
        let Change { before, after, before_share, after_share, effect, significant, .. } = *change;
        say!(out, name.name, amount(before), amount(after), before_share, after_share, effect, significant);
        say!(out, regression, members);
    }
    for ActivityChange { name, change, .. } in activities {
        say!(out, name, change.significant);
    }
    for CountChange { name, before, after, .. } in jit.iter().take(1) {
        say!(out, name, before, after);
    }
}

/// It reads files below the current folder, which is the project's.
pub(crate) fn run() -> Result<String> {
    can_be_shared::<Profile>();
    can_be_shared::<(Top, Split, Compiles, Diff, Rules, Loss)>();
    let mut out = String::new();

    let orders = jitlens::open(["examples/orders.folded"])?;
    top(&mut out, &orders.top()?);
    split(&mut out, &orders.split()?);
    let mut rules = Rules::default();
    rules.add_toml("mine", "[[rule]]\nactivity = 'pricing'\nframe = 'Pricing'")?;
    split(&mut out, &orders.split_with(&rules)?);
    rules.replace_with("parsing", "Parser")?;
    split(&mut out, &orders.split_with(&rules)?);

    let jvm = jitlens::open([std::path::Path::new("examples/jvm/recording")])?;
    say!(out, jvm.metrics()[0].name, jvm.losses().len());
    for by in [By::Function, By::Line, By::File, By::Module, By::Thread] {
        top(&mut out, &jvm.top_by(by)?);
    }
    top(&mut out, &jvm.clone().with_metric("samples")?.top()?);
    split(&mut out, &jvm.split()?);
    compiles(&mut out, &jvm.compiles()?);

    let before = jitlens::read("before", "parse 900\nprice 800\nstore 700\nlog 600\n".as_bytes())?;
    let after = jitlens::read("after", "parse 900\nprice 2400\nstore 700\nlog 600\nno weight\n".as_bytes())?;
    diff(&mut out, &jitlens::diff(&[&before], &[&after])?);
    for Loss { file, kind, message: _, count, places, .. } in after.losses() {
        say!(out, file, *kind == LossKind::Malformed, count, places[0] == Place::Line(5));
    }

    let error: Error = orders.compiles().unwrap_err();
    let boxed: Box<dyn std::error::Error + Send + Sync> = Box::new(jitlens::open(["absent"]).unwrap_err());
    say!(out, error.kind() == ErrorKind::Missing, error.help().is_some(), boxed.to_string().contains("absent"));
    Ok(out)
}
