//! `top --by own`.

use std::collections::BTreeMap;

use crate::support::Scratch;

fn self_weights(scratch: &Scratch, flags: &str) -> BTreeMap<String, u64> {
    let weights = scratch.weights(&format!("in --by own {flags}")).into_iter();
    weights.filter(|(_, (own, _))| *own > 0).map(|(name, (own, _))| (name, own)).collect()
}

fn expected(rows: &[(&str, u64)]) -> BTreeMap<String, u64> {
    rows.iter().map(|&(name, own)| (name.to_owned(), own)).collect()
}

const JAVA: &str = "\
start_thread;shop.Main.run;shop.Cart.total;java.util.HashMap.get;java.lang.String.hashCode 5
start_thread;shop.Main.run;shop.Cart.total;Interpreter 2
start_thread;shop.Main.run;java.util.List.forEach;org.tax.Rate.of;SharedRuntime::resolve_helper;memcpy 3
start_thread;CompileBroker::compiler_thread_loop;Compile::Optimize 4
";

#[test]
fn library_and_vm_time_goes_to_the_nearest_caller_outside_them() {
    let rows =
        [("shop.Cart.total", 7), ("org.tax.Rate.of", 3), ("[compile, outside your code]", 4)];
    assert_eq!(self_weights(&Scratch::with(JAVA), ""), expected(&rows));
}

#[test]
fn the_flag_says_what_is_the_users_own() {
    let rows = [("shop.Cart.total", 7), ("shop.Main.run", 3), ("[compile, outside your code]", 4)];
    assert_eq!(self_weights(&Scratch::with(JAVA), "--own ^shop"), expected(&rows));
}

#[test]
fn nodes_own_modules_and_builtins_are_not_the_users_and_packages_are() {
    let scratch = Scratch::with(
        "JS:*lint /app/node_modules/a/b.js:1:1;Builtins_LoadIC_Megamorphic 6\n\
         JS:*load /app/main.js:4:1;JS:~readFileSync node:fs:9:1;read 2\n",
    );
    assert_eq!(self_weights(&scratch, ""), expected(&[("lint", 6), ("load", 2)]));
    let rows = [("load", 2), ("[application, outside your code]", 6)];
    assert_eq!(self_weights(&scratch, "--own main.js"), expected(&rows));
}

#[test]
fn a_native_programs_standard_library_is_charged_to_its_caller() {
    let scratch = Scratch::with("main;parse;std::vector<int>::push_back 3\nmain;print 1\n");
    assert_eq!(self_weights(&scratch, ""), expected(&[("parse", 3), ("print", 1)]));
}

#[test]
fn classes_and_packages_sum_their_methods_and_count_once_a_stack() {
    let scratch = Scratch::with("a/b/C.f;a/b/C.g;a/b/D.h 3\na/b/C.f;a/E.k 2\na/b/C.f;write 1\n");
    let classes = scratch.weights("in --by class");
    assert_eq!(
        [classes["a.b.C"], classes["a.b.D"], classes["[no class]"]],
        [(0, 6), (3, 3), (1, 1)]
    );
    let packages = scratch.weights("in --by package");
    assert_eq!([packages["a.b"], packages["a"]], [(3, 6), (2, 2)]);
}
