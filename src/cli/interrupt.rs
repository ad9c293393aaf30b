//! What Ctrl-C, or a request to terminate, does.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once, PoisonError};

/// What shells report for a process that Ctrl-C ended.
const INTERRUPTED_STATUS: i32 = 130;

type Action = Box<dyn FnMut() + Send>;

static ACTION: Mutex<Option<Action>> = Mutex::new(None);

/// While this lives, an interrupt runs its action and not the default, which ends the process.
pub(crate) struct Guard(());

pub(crate) fn on_interrupt(action: impl FnMut() + Send + 'static) -> Guard {
    static INSTALL: Once = Once::new();
    set(Some(Box::new(action)));
    INSTALL.call_once(|| {
        // Without a handler an interrupt still ends the process, only less tidily.
        let _ = ctrlc::set_handler(|| {
            match ACTION.lock().unwrap_or_else(PoisonError::into_inner).as_mut() {
                Some(action) => action(),
                None => std::process::exit(INTERRUPTED_STATUS),
            }
        });
    });
    Guard(())
}

pub(crate) fn remove_if_interrupted(path: &Path) -> Guard {
    let path = PathBuf::from(path);
    on_interrupt(move || {
        let _ = std::fs::remove_file(&path);
        std::process::exit(INTERRUPTED_STATUS);
    })
}

fn set(action: Option<Action>) {
    *ACTION.lock().unwrap_or_else(PoisonError::into_inner) = action;
}

impl Drop for Guard {
    fn drop(&mut self) {
        set(None);
    }
}
