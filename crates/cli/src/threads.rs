//! Sharing the cores with the rest of a build, through make's jobserver.

use jobserver::{Acquired, Client, FromEnvErrorKind};

/// How many threads the build lets this process use.
pub enum Budget {
    /// There is no jobserver, so as many as are useful.
    Free,
    /// One, and one more for each token that make has to spare.
    Shared(Client),
    /// One: make is in charge, and has not passed its jobserver on.
    Single,
}

/// The right to use some threads, until this is dropped.
pub struct Share {
    granted: usize,
    tokens: Vec<Acquired>,
}

impl Budget {
    /// The budget that the environment describes. This must be called before the process opens any file.
    pub fn inherit() -> Self {
        #[allow(unsafe_code, reason = "only the caller knows that the descriptors are make's")]
        // SAFETY: no file has been opened yet, so any descriptor that make names is either make's or closed.
        let inherited = unsafe { Client::from_env_ext(true) };
        match inherited.client.map_err(|error| error.kind()) {
            Ok(client) => Self::Shared(client),
            Err(FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver) => Self::Free,
            Err(_) => Self::Single,
        }
    }

    /// Passes the jobserver on to the program that `command` starts.
    pub fn share_with(&self, command: &mut std::process::Command) {
        if let Self::Shared(client) = self {
            client.configure(command);
        }
    }

    /// As many of the `wanted` threads as can be had without waiting, and at least one.
    pub fn claim(&self, wanted: usize) -> Share {
        match self {
            Self::Free => Share { granted: wanted, tokens: Vec::new() },
            Self::Single => Share { granted: 1, tokens: Vec::new() },
            Self::Shared(client) => {
                Share { granted: 1, tokens: (1..wanted).map_while(|_| client.try_acquire().ok()?).collect() }
            }
        }
    }
}

impl Share {
    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.granted + self.tokens.len()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;

    use super::*;

    /// Runs the test `name` again in a process that `configure` sets up, and says whether this is that process.
    fn is_rerun(name: &str, configure: impl FnOnce(&mut Command)) -> bool {
        const IS_CHILD: &str = "MIDGE_TEST_IS_CHILD";
        if std::env::var_os(IS_CHILD).is_some() {
            return true;
        }
        let mut child = Command::new(std::env::current_exe().unwrap());
        ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS"].into_iter().for_each(|name| _ = child.env_remove(name));
        configure(child.arg(name).env(IS_CHILD, ""));
        assert!(String::from_utf8_lossy(&child.output().unwrap().stdout).contains("ok. 1 passed"));
        false
    }

    #[test]
    fn without_a_jobserver_all_threads_are_granted() {
        for flags in [None, Some(("MAKEFLAGS", "s"))] {
            if is_rerun("without_a_jobserver", |child| _ = child.envs(flags)) {
                assert_eq!(Budget::inherit().claim(8).threads(), 8);
            }
        }
    }

    #[test]
    fn a_withheld_jobserver_leaves_one_thread() {
        if is_rerun("a_withheld_jobserver", |child| {
            _ = child.env("MAKEFLAGS", "-j4 --jobserver-auth=900,901")
        }) {
            assert_eq!(Budget::inherit().claim(8).threads(), 1);
        }
    }

    #[test]
    fn only_spare_tokens_are_taken_and_all_are_given_back() {
        // Only an inherited jobserver can be asked without waiting.
        let server = Client::new(2).unwrap();
        if !is_rerun("only_spare_tokens", |child| server.configure(child)) {
            return;
        }
        let budget = Budget::inherit();
        let first = budget.claim(2);
        assert_eq!((first.threads(), budget.claim(8).threads()), (2, 2));
        drop(first);
        assert_eq!(budget.claim(8).threads(), 3);
    }
}
