//! What the path of a library or a script tells.

/// The last part of a path, whichever way its slashes lean.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Whether a module is code that a JIT generated, as perf names it.
pub fn is_jit_module(module: &str) -> bool {
    let name = base_name(module);
    name.starts_with("perf-") && name.ends_with(".map")
        || name.starts_with("jitted-")
        || name.starts_with("[JIT")
        // .NET maps its code twice, to write it and to run it.
        || name.starts_with("memfd:doublemapper")
}

pub(super) fn is_kernel_module(module: &str) -> bool {
    let name = base_name(module);
    name.starts_with("[kernel")
        || name.starts_with("vmlinux")
        || name.ends_with(".ko")
        || name.contains(".ko.")
}
