//! Keeps what C1 inlines out of the compilation log of a JVM that compiles much.
//!
//! That is two thirds of the log, and no finding rests on it. Only a compiler directive leaves it out,
//! and a JVM that is given one by a flag says so on standard output. So it is given by attaching.

use std::thread;

use super::late::has_open_socket;
use crate::kit::Kit;
use crate::watch::{Tree, Watched};

/// Of these, JFR's start takes about 1,100. A small program keeps its whole log.
const COMPILATIONS_IN_FULL: i64 = 2000;
/// A user who asks for the log gets all of it, and our directive would hide the user's own.
const USERS_CHOICES: [&str; 2] = ["-XX:+LogCompilation", "-XX:CompilerDirectivesFile"];

pub(super) fn shorten_where_due(kit: &Kit, tree: &mut Tree) {
    for process in tree.living_mut() {
        let Some(jvm) = &mut process.jvm else { continue };
        if jvm.is_considered_for_short_log || jvm.counters.compilations < COMPILATIONS_IN_FULL {
            continue;
        }
        jvm.is_considered_for_short_log = true;
        if has_open_socket(kit, process) && !has_users_choice(kit, process) {
            let (pid, file) = (process.pid, kit.fill("{kit}/quiet-c1.directives"));
            // If it fails, as on JDK 8, the log is only longer.
            thread::spawn(move || crate::attach::add_directives_in_child(pid, &file));
        }
    }
}

fn has_users_choice(kit: &Kit, process: &Watched) -> bool {
    // Only the JVM's own list has the options from files, but it cuts a long one.
    let of_jvm = process.jvm.iter().map(|jvm| jvm.counters.options.clone());
    let mut options = of_jvm.chain([process.options()]).flat_map(|it| kit.without_own_flags(&it));
    options.any(|option| USERS_CHOICES.iter().any(|choice| option.contains(choice)))
}
