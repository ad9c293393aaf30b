//! What the names of V8's and Chrome's trace events say about the work in them.

use jitlens_model::Activity;

const GC: &[&str] = &["MinorGC", "MajorGC", "V8.GC", "BlinkGC.", "CppGC."];
const COMPILE: &[&str] = &[
    "V8.Optimize",
    "V8.Maglev",
    "V8.TF",
    "V8.Turbo",
    "V8.FinalizeMaglev",
    "V8.InstallOptimized",
    "V8.Recompile",
    "V8.Baseline",
    "V8.FinalizeBaseline",
    "V8.CompileBaseline",
    "wasm.Compil",
    "wasm.TopTier",
];
const LOAD: &[&str] = &[
    "V8.Parse",
    "V8.PreParse",
    "V8.Compile",
    "V8.Deserialize",
    "V8.FinalizeDeserialization",
    "v8.compile",
    "v8.parseOnBackground",
    "v8.deserialize",
    "V8.ScriptCompiler",
];
const RUNTIME: &[&str] = &["V8.Deoptimize", "V8.MarkCandidatesForOptimization"];
const APPLICATION: &[&str] =
    &["V8.Execute", "v8.run", "v8.callFunction", "v8.evaluateModule", "V8.RunMicrotasks"];

/// The starts of the names. The first that fits decides.
const ACTIVITIES: [(Activity, &[&str]); 5] = [
    (Activity::Gc, GC),
    (Activity::Compile, COMPILE),
    (Activity::Load, LOAD),
    (Activity::Runtime, RUNTIME),
    (Activity::Application, APPLICATION),
];

/// The activity of an event whose name shows that V8 or Chrome wrote it.
pub fn activity_of_event(name: &str) -> Option<Activity> {
    let fits = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    ACTIVITIES.into_iter().find(|(_, starts)| fits(starts)).map(|(activity, _)| activity)
}

/// The activity of one of Chrome's names for running JavaScript or for rendering. Other tools use
/// them too, so they do not show that V8 wrote the trace.
pub fn activity_of_shared_name(name: &str) -> Option<Activity> {
    match name {
        "FunctionCall" | "EvaluateScript" | "RunMicrotasks" => Some(Activity::Application),
        "Layout" | "UpdateLayoutTree" | "RecalculateStyles" | "PrePaint" | "Paint" | "Layerize"
        | "HitTest" => Some(Activity::Runtime),
        _ => None,
    }
}
