//! pprof and speedscope carry any language's stacks, and say nothing of what kind of code a frame
//! is.

use jitlens_model::{Builder, Frame, FunctionKind, Sample, StackId, Symbol, ThreadId};
use jitlens_vm::labels::{ANONYMOUS, Label, Labelling};

use crate::formats::v8::cpuprofile::activity_of_label;

const VM_LANGUAGES: [&str; 18] = [
    "js", "mjs", "cjs", "jsx", "ts", "tsx", "py", "rb", "java", "kt", "scala", "clj", "groovy",
    "cs", "fs", "php", "lua", "jl",
];

/// The frame of a function whose kind is not given. Folded output gives its name back as it is.
pub(crate) fn placed_frame(given: Symbol<'_>, out: &mut Builder) -> Frame {
    let text = if given.name.is_empty() { ANONYMOUS } else { given.name };
    let mut label = if given.module.is_some() {
        Label::of_symbol(text, given.module)
    } else {
        Label::of_name(text)
    };
    let symbol = &mut label.symbol;
    symbol.file = given.file.filter(|file| !file.is_empty()).or(symbol.file);
    symbol.line = given.line.or(symbol.line);
    if activity_of_label(text).is_some() {
        symbol.kind = FunctionKind::Label;
    } else if symbol.kind == FunctionKind::Native && symbol.file.is_some_and(runs_on_a_vm) {
        symbol.kind = FunctionKind::Managed;
    }
    let spelling = if symbol.name == text { None } else { Some(out.text(text)) };
    Frame { spelling, ..out.labelled(label) }
}

fn runs_on_a_vm(file: &str) -> bool {
    file.starts_with("node:")
        || file.starts_with("<frozen ")
        || file.rsplit_once('.').is_some_and(|(_, extension)| VM_LANGUAGES.contains(&extension))
}

/// A converted V8 profile still says what the VM was doing.
pub(crate) fn sample_of(stack: StackId, thread: Option<ThreadId>, out: &Builder) -> Sample {
    let profile = out.profile();
    Sample {
        stack,
        thread,
        pid: None,
        time: None,
        activity: activity_of_label(profile.spelling(profile.stacks[stack].frame)),
    }
}
