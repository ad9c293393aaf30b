//! Readable forms of C++ and Rust symbols.

mod binutils;

use std::borrow::Cow;
use std::fmt::{self, Write};

use cpp_demangle::DemangleOptions;

/// Substitutions let a short symbol expand without end.
const LONGEST: usize = 16 << 10;

/// The name as people read it. One that is not mangled, or cannot be demangled, comes back as it
/// is.
pub fn demangle(name: &str) -> Cow<'_, str> {
    demangle_with(name, &DemangleOptions::new())
}

/// Like [`demangle`], less the types of parameters and result, which is how perf names a function.
pub fn demangle_name(name: &str) -> Cow<'_, str> {
    // binutils keeps the parameters of the function that a thunk jumps to.
    let is_thunk = name.starts_with("_ZTh") || name.starts_with("_ZTv");
    let options = DemangleOptions::new().no_return_type();
    match demangle_with(name, &if is_thunk { options } else { options.no_params() }) {
        Cow::Owned(text) if is_thunk => binutils::respell(&text).into(),
        Cow::Owned(text) => binutils::respell(binutils::without_qualifiers(&text)).into(),
        unchanged => unchanged,
    }
}

fn demangle_with<'a>(name: &'a str, options: &DemangleOptions) -> Cow<'a, str> {
    // macOS adds an underscore.
    let symbol = if name.starts_with("__") { &name[1..] } else { name };
    if !(symbol.starts_with("_Z") || symbol.starts_with("_R")) || symbol.len() > LONGEST {
        return name.into();
    }
    // Rust first: its older scheme is also valid C++.
    rust(symbol).or_else(|| cpp(symbol, options)).map_or(name.into(), Cow::Owned)
}

fn rust(symbol: &str) -> Option<String> {
    let mut out = Bounded::default();
    write!(out, "{:#}", rustc_demangle::try_demangle(symbol).ok()?).ok()?;
    Some(out.0)
}

fn cpp(symbol: &str, options: &DemangleOptions) -> Option<String> {
    let mut out = Bounded::default();
    cpp_demangle::Symbol::new(symbol).ok()?.structured_demangle(&mut out, options).ok()?;
    Some(out.0)
}

#[derive(Default)]
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::{demangle, demangle_name};

    #[test]
    fn a_name_is_spelled_as_perf_does() {
        assert_eq!(demangle_name("_ZN4PoolILm32EJEE4growEv"), "Pool<32ul>::grow");
        assert_eq!(demangle_name("_ZNO4Pool4takeEv"), "Pool::take");
        assert_eq!(demangle_name("_ZThn8_N4Pool3runEi"), "non-virtual thunk to Pool::run(int)");
    }

    #[test]
    fn reads_cpp_and_rust_and_leaves_the_rest() {
        assert_eq!(demangle("_ZN4llvm4Pass3runEi"), "llvm::Pass::run(int)");
        assert_eq!(demangle("__ZN4llvm4Pass3runEi"), "llvm::Pass::run(int)");
        assert_eq!(demangle("_ZN4shop4cart5total17h0123456789abcdefE"), "shop::cart::total");
        assert_eq!(demangle("_Zebra"), "_Zebra");
        assert_eq!(demangle("main"), "main");
    }
}
