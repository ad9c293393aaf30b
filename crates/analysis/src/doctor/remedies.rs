//! What to do about each trouble, for each VM and for the reasons that VMs give.

use super::Kind;

pub(super) const JIT_IS_OFF: &str = "Remove the option that switches the JIT off, such as -Xint, \
                                     -XX:TieredStopAtLevel=0, --jitless or --no-opt.";

const HUGE_METHOD: &str = "Split it into methods of under 8,000 bytes of bytecode (`javap -c` \
                           shows the size), or run with -XX:-DontCompileHugeMethods.";

const HUGE_FUNCTION: &str =
    "Split it into smaller functions, and keep the hot loop in a short one.";

/// The remedy where the evidence points to nothing more exact.
pub(super) fn of(kind: Kind, vm: &str) -> &'static str {
    match (kind, vm) {
        (Kind::CodeCacheFull, "OpenJ9") => {
            "Give the JIT more room with -Xcodecachetotal512m (the default is 256m)."
        }
        (Kind::CodeCacheFull, _) => {
            "Raise -XX:ReservedCodeCacheSize= (the default is 240m), and leave \
             -XX:+UseCodeCacheFlushing on."
        }
        (Kind::HotNotCompiled, "V8") => HUGE_FUNCTION,
        (Kind::HotNotCompiled, "OpenJ9") => {
            "Split it into smaller methods, and check -Xjit for `exclude` or `limit`."
        }
        (Kind::HotNotCompiled, _) => HUGE_METHOD,
        (Kind::DeoptLoop, _) => {
            "Keep the types and branches that it meets the same over the run; `jitlens compiles \
             --function NAME` lists each turn."
        }
        (Kind::CompileFailed, _) => "Make it smaller or simpler, or try a newer version of the VM.",
        (Kind::HotCallNotInlined, _) => "Make the callee smaller.",
        (Kind::LongCompileQueue, "OpenJ9") => {
            "Give the VM more cores, or let it reuse compiled code with -Xshareclasses or a \
             JITServer."
        }
        (Kind::LongCompileQueue, _) => {
            "Give the VM more cores, and with them more compiler threads (-XX:CICompilerCount=). \
             For a short job, -XX:TieredStopAtLevel=1 leaves out the slow compiler."
        }
        (Kind::GcHeavy, "HotSpot" | "OpenJ9") => {
            "Allocate less (`jitlens top --metric alloc` shows where, from JFR), or give the heap \
             more room with -Xmx."
        }
        (Kind::GcHeavy, "V8") => {
            "Allocate less or keep less alive (`node --heap-prof` shows what stays), or give young \
             objects more room with --max-semi-space-size=64."
        }
        (Kind::GcHeavy, "Go") => {
            "Allocate less (a heap profile shows where), or raise GOGC or GOMEMLIMIT."
        }
        (Kind::GcHeavy, ".NET") => {
            "Allocate less, or give young objects more room with DOTNET_GCgen0size."
        }
        (Kind::GcHeavy, "PyPy") => {
            "Allocate less, or give young objects more room with PYPY_GC_NURSERY=32MB."
        }
        (Kind::GcHeavy, "LuaJIT") => {
            "Reuse tables and strings, or collect less often: collectgarbage(\"setpause\", 400)."
        }
        (Kind::GcHeavy, "Julia") => {
            "Allocate less: reuse arrays, and look for unstable types with @code_warntype."
        }
        (Kind::GcHeavy, "Ruby") => {
            "Allocate less, or let the heap grow faster with RUBY_GC_HEAP_GROWTH_FACTOR."
        }
        (Kind::GcHeavy, _) => "Allocate less, or give the heap more room.",
        (Kind::CompileHeavy, "HotSpot") => {
            "For a short job, try -XX:TieredStopAtLevel=1, or keep one VM alive for many jobs. For \
             a long one, `jitlens timeline` shows whether compiling ever settles."
        }
        (Kind::CompileHeavy, "OpenJ9") => {
            "Reuse compiled code with -Xshareclasses, or try -Xquickstart for a short job."
        }
        (Kind::CompileHeavy, "V8") => {
            "Look for functions that are made again and again, by `eval` or `new Function`."
        }
        (Kind::CompileHeavy, "PostgreSQL") => {
            "Raise jit_above_cost, jit_inline_above_cost and jit_optimize_above_cost, or SET jit = \
             off for this query."
        }
        (Kind::CompileHeavy, "Numba") => {
            "Keep the compiled code between runs with @njit(cache=True)."
        }
        (Kind::CompileHeavy, "Julia") => {
            "Compile ahead with PrecompileTools or a system image, or keep the session alive."
        }
        (Kind::CompileHeavy, ".NET") => {
            "Publish with ReadyToRun, so that less is compiled at run time."
        }
        (Kind::CompileHeavy, _) => {
            "Reuse compiled code, raise the threshold for compiling, or keep the process alive \
             longer."
        }
    }
}

/// Words of a reason, in lower case, and the remedy for a reason that has any of them.
type ByReason = [(&'static [&'static str], &'static str)];

fn look_up(table: &ByReason, reason: &str) -> Option<&'static str> {
    let reason = reason.to_ascii_lowercase();
    table
        .iter()
        .find(|(words, _)| words.iter().any(|word| reason.contains(word)))
        .map(|&(_, remedy)| remedy)
}

pub(super) fn for_deopt(reason: &str) -> Option<&'static str> {
    const TABLE: &ByReason = &[
        (
            &["unstable_if", "unstable_fused_if", "unreached", "insufficient type feedback"],
            "It keeps reaching branches that had never run. Run every case early, while warming \
             up, or move the cases into separate functions and pick one from a table.",
        ),
        (
            &["class_check", "bimorphic", "wrong map", "wrong call target", "wrong instance type"],
            "It keeps meeting objects of a new class or shape. Pass it one kind, or give each \
             kind its own copy of the hot code.",
        ),
        (
            &["smi", "overflow", "lost precision", "heap number", "minus zero"],
            "Its numbers keep changing kind. Keep them all small integers or all floating point.",
        ),
        (
            &["range_check", "null_check", "out of bounds", "hole"],
            "It keeps meeting a null or an index out of range. Test for that before the access.",
        ),
        (
            &["unloaded", "uninitialized"],
            "It keeps meeting classes that are not loaded yet. Load them at start-up.",
        ),
    ];
    look_up(TABLE, reason)
}

pub(super) fn for_failure(reason: &str) -> Option<&'static str> {
    const TABLE: &ByReason = &[
        (
            &["incoming calling sequence"],
            "It has too many parameters for C2. Pass them in an object or an array.",
        ),
        (
            &["calling sequence"],
            "It calls a method that has too many parameters for C2. Pass them in an object or an \
             array.",
        ),
        (&["huge"], HUGE_METHOD),
        (
            &["out of nodes"],
            "It is too complex for C2. Split it, or raise -XX:MaxNodeLimit= (the default is \
             80000).",
        ),
        (
            &["heaplimitexceeded", "excessivecomplexity"],
            "It is too complex for the JIT. Split it, or raise -Xjit:scratchSpaceLimit= (in KB).",
        ),
        (&["too big", "too large", "too many"], HUGE_FUNCTION),
        (
            &["compilecommand", "compileroracle", "excluded"],
            "Remove the option that excludes it from compilation.",
        ),
    ];
    look_up(TABLE, reason)
}

/// `None` for the routine reasons, about which there is nothing to do.
pub(super) fn for_refused_inlining(reason: &str) -> Option<&'static str> {
    const TABLE: &ByReason = &[
        (
            &["hot method too big"],
            "Move the callee's rare paths into other methods, to bring it under 325 bytes of \
             bytecode, or raise -XX:FreqInlineSize=.",
        ),
        (
            &["virtual call"],
            "This call reaches three classes or more. Test for the commonest class first, or \
             group the objects by class and give each its own loop.",
        ),
        (&["inlining too deep"], "Shorten the chain of calls, or raise -XX:MaxInlineLevel=."),
    ];
    look_up(TABLE, reason).filter(|_| !reason.contains("recursive"))
}
