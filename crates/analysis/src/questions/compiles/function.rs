//! A function as the answers about a JIT name it.

use jitlens_model::{FunctionId, Profile};
use serde::Serialize;

/// A function that a JIT worked on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct JitFunction {
    /// `pkg.Class.method` on a JVM, and the bare name in JavaScript.
    pub name: String,
    /// What tells it from its namesakes: a JVM descriptor such as `(II)V`, or a number such as
    /// `#2` in a V8 trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// Its source file, if the input gives one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line on which it starts, if the input gives one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl JitFunction {
    pub(crate) fn of(profile: &Profile, id: FunctionId) -> Self {
        let function = &profile.functions[id];
        Self {
            name: profile.name(id).to_owned(),
            signature: profile.text(function.signature).map(str::to_owned),
            file: profile.text(function.file).map(str::to_owned),
            line: function.line,
        }
    }
}
