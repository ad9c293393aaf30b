//! How a process ended.

use std::fmt;
use std::process::ExitStatus;

use serde::Serialize;

/// At most one of the two is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Exit {
    pub exit_status: Option<i32>,
    pub signal: Option<i32>,
}

impl Exit {
    pub(crate) fn of(status: ExitStatus) -> Self {
        #[cfg(unix)]
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        #[cfg(not(unix))]
        let signal = None;
        Self { exit_status: status.code(), signal }
    }

    /// From the number that `wait` gives, and `/proc` shows for a zombie.
    pub(crate) fn of_wait_status(status: i32) -> Self {
        match status & 0x7f {
            0 => Self { exit_status: Some(status >> 8 & 0xff), signal: None },
            signal => Self { exit_status: None, signal: Some(signal) },
        }
    }

    pub fn is_failure(self) -> bool {
        self.signal.is_some() || self.exit_status.is_some_and(|status| status != 0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.exit_status, self.signal) {
            (Some(status), _) => write!(f, "exited with status {status}"),
            (_, Some(signal)) => write!(f, "was ended by signal {signal}"),
            _ => f.write_str("ended"),
        }
    }
}
