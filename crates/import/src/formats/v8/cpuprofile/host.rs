//! Which program wrote a profile. The file does not say, but its scripts give it away, and advice
//! for one host is wrong for another.

use jitlens_model::{Activity, Builder, Profile, Topic};
use jitlens_vm::{bun, v8};

#[derive(Clone, Copy, PartialEq)]
enum Host {
    Node,
    Deno,
    /// It writes V8's format, and runs JavaScriptCore.
    Bun,
    Browser,
    Unknown,
}

impl Host {
    fn of(profile: &Profile) -> Self {
        let has_script = |schemes: &[&str]| {
            let mut scripts = profile.functions.values().filter_map(|it| profile.text(it.file));
            scripts.any(|script| schemes.iter().any(|scheme| script.starts_with(scheme)))
        };
        let has_function = |names: &[&str]| {
            profile.functions.values().any(|it| names.contains(&&profile.strings[it.name]))
        };
        let has_renderer =
            profile.threads.values().any(|it| &profile.strings[it.name] == "CrRendererMain");
        let is_of_v8 = has_function(&["(program)", "(garbage collector)", "(idle)"]);
        if has_script(&["bun:"]) || !is_of_v8 && has_function(&["(module)", "moduleEvaluation"]) {
            Self::Bun
        } else if has_script(&["ext:"]) {
            Self::Deno
        } else if has_script(&["node:"]) {
            Self::Node
        } else if has_renderer || has_script(&["http:", "https:"]) {
            Self::Browser
        } else {
            Self::Unknown
        }
    }
}

/// Names the VM, and says what its samples cannot show.
pub(super) fn describe(out: &mut Builder) {
    const LIMITS: &str = "a V8 CPU profile has no tiers, charges parsing and compiling to the \
                          JavaScript that caused them, and misses the compiler's and collector's \
                          own threads";
    let host = Host::of(out.profile());
    out.source().vm = Some(if host == Host::Bun { bun::ID } else { v8::ID });
    out.source().unseen = vec![Activity::Compile, Activity::Load];
    let note = match host {
        Host::Node => {
            format!("{LIMITS}: record `node --perf-basic-prof` under `perf record -g` to see them")
        }
        Host::Deno => format!(
            "{LIMITS}: record `deno run --v8-flags=--perf-basic-prof` under `perf record -g` to \
             see them"
        ),
        Host::Browser => format!(
            "{LIMITS}: the durations in a trace from the browser's Performance panel have them"
        ),
        Host::Unknown => format!("{LIMITS}: `perf record -g` sees them"),
        Host::Bun => {
            out.source().unseen.push(Activity::Gc);
            "Bun's CPU profile has only JavaScript, with no tiers, and none of the collector's or \
             the compiler's work: record Bun's `bun-profile` build under `perf record -g` to see \
             them"
                .to_owned()
        }
    };
    out.note(Topic::Split, note);
}
