//! Cleans up before a signal ends the process.
//!
//! A handler may do almost nothing, so a thread waits for the signal, cleans up, and lets the signal take its course.

use std::io;
use std::process::Child;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use nix::libc;
use nix::sys::signal::{self, SigHandler, Signal};
use nix::unistd::Pid;
use signal_hook::iterator::{Handle, Signals};

use crate::temporary;

/// The signals that come from outside, end a process, and can be caught.
const FATAL: [Signal; 9] = {
    use Signal::*;
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ]
};

struct Watcher {
    signals: Vec<Signal>,
    handle: Handle,
    thread: JoinHandle<()>,
}

static WATCHER: Mutex<Option<Watcher>> = Mutex::new(None);

/// The process group that must end with this process.
static DEPENDENT_GROUP: Mutex<Option<Pid>> = Mutex::new(None);

fn dependent_group() -> MutexGuard<'static, Option<Pid>> {
    DEPENDENT_GROUP.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts to watch for signals, unless that has been done.
pub fn watch() -> io::Result<()> {
    let mut watcher = WATCHER.lock().unwrap_or_else(PoisonError::into_inner);
    if watcher.is_some() {
        return Ok(());
    }
    // What `nohup` or a shell has told the process to ignore stays ignored.
    let signals: Vec<_> = FATAL.into_iter().filter(|&signal| !is_ignored(signal)).collect();
    let mut arrivals = Signals::new(signals.iter().map(|&signal| signal as i32))?;
    let handle = arrivals.handle();
    let thread = thread::Builder::new().spawn(move || {
        let Some(signal) = arrivals.forever().next() else { return };
        // The lock is held to the end, so that no other group starts.
        let group = dependent_group();
        if let Some(group) = *group {
            let _ = signal::killpg(group, Signal::SIGKILL);
        }
        temporary::remove_all();
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    })?;
    *watcher = Some(Watcher { signals, handle, thread });
    Ok(())
}

/// Leaves signals and threads as they were before [`watch`], for a program that is about to run in this process.
pub fn stop_watching() {
    let Some(watcher) = WATCHER.lock().unwrap_or_else(PoisonError::into_inner).take() else { return };
    for &signal in &watcher.signals {
        #[allow(unsafe_code, reason = "signal-hook cannot uninstall its handlers")]
        // SAFETY: no handler is installed.
        let _ = unsafe { signal::signal(signal, SigHandler::SigDfl) };
    }
    watcher.handle.close();
    let _ = watcher.thread.join();
}

/// Has `spawn` start the leader of a process group, and `wait` wait for it. A signal that ends this process meanwhile
/// ends the group too, which a terminal's would miss.
pub fn with_dependent_group<T>(
    spawn: impl FnOnce() -> io::Result<Child>,
    wait: impl FnOnce(&mut Child) -> io::Result<T>,
) -> io::Result<T> {
    // A signal that comes while the child starts must wait until the group is known.
    let mut group = dependent_group();
    let mut leader = spawn()?;
    *group = Some(Pid::from_raw(leader.id().cast_signed()));
    drop(group);
    let result = wait(&mut leader);
    *dependent_group() = None;
    result
}

#[allow(unsafe_code, reason = "nix cannot ask for a signal's action without changing it")]
fn is_ignored(signal: Signal) -> bool {
    // SAFETY: all zeroes are a valid `sigaction`, and with no new action the call only writes the old one there.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal as i32, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
