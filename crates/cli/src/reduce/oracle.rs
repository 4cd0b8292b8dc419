//! Runs the user's command on a candidate, and says whether it fails as it did on the original.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::failure::Failure;
use crate::temporary::Temporary;

/// How a run of the command ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Exited(ExitStatus),
    TimedOut,
}

/// A command, and the way in which it must fail.
pub struct Oracle {
    runner: Runner,
    ending: Ending,
    /// What it must print, on either stream.
    needle: String,
}

struct Runner {
    folder: Temporary,
    /// The program and its arguments, with the candidate's path among them.
    words: Vec<OsString>,
    timeout: Option<Duration>,
}

impl Oracle {
    /// Learns how `command` fails on `original`.
    pub fn new(
        command: &[OsString],
        needle: Option<&str>,
        timeout: Option<Duration>,
        original: &[u8],
    ) -> Result<Self, Failure> {
        let folder = Temporary::folder()?;
        let words = substitute(command, &candidate_path(&folder));
        let mut runner = Runner { folder, words, timeout };
        let start = Instant::now();
        let (ending, printed) = runner.run(original)?;
        // Cutting a program down often makes a loop endless.
        runner.timeout.get_or_insert(10 * start.elapsed() + Duration::from_secs(2));

        let needle = needle.unwrap_or_default().to_owned();
        if matches!(ending, Ending::Exited(status) if status.success()) {
            return Err(Failure::input(
                "the command succeeds on the input as midge prints it, so there is no failure to keep",
            ));
        }
        if !printed.contains(&needle) {
            return Err(Failure::input(format_args!(
                "the command does not print `{needle}`, but:\n{printed}"
            )));
        }
        Ok(Self { runner, ending, needle })
    }

    /// Whether the command fails on `candidate` in the same way.
    pub fn still_fails(&self, candidate: &[u8]) -> Result<bool, Failure> {
        let (ending, printed) = self.runner.run(candidate)?;
        Ok(ending == self.ending && printed.contains(&self.needle))
    }
}

fn candidate_path(folder: &Temporary) -> PathBuf {
    folder.path().join("candidate.ll")
}

fn substitute(command: &[OsString], path: &Path) -> Vec<OsString> {
    let fill = |word: &OsString| match word.to_str() {
        Some(text) => text.replace("{}", &path.to_string_lossy()).into(),
        None => word.clone(),
    };
    let mut words: Vec<_> = command.iter().map(fill).collect();
    if words == command {
        words.push(path.into());
    }
    words
}

impl Runner {
    /// Runs the command on `candidate`, and returns how it ended and what it printed.
    fn run(&self, candidate: &[u8]) -> Result<(Ending, String), Failure> {
        let log = self.folder.path().join("printed");
        let attempt = || {
            fs::write(candidate_path(&self.folder), candidate)?;
            let spawn = || self.spawn(File::create(&log)?);
            #[cfg(unix)]
            let ending = crate::signals::with_dependent_group(spawn, |child| self.wait(child))?;
            #[cfg(not(unix))]
            let ending = self.wait(&mut spawn()?)?;
            Ok((ending, String::from_utf8_lossy(&fs::read(&log)?).into_owned()))
        };
        attempt().map_err(|error| Failure::io("run", Path::new(&self.words[0]), &error))
    }

    fn spawn(&self, log: File) -> io::Result<Child> {
        let mut command = Command::new(&self.words[0]);
        // An internal error in a nested midge saves a reproducer each time; these go when the folder does.
        command.args(&self.words[1..]).env("TMPDIR", self.folder.path());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()
    }

    fn wait(&self, child: &mut Child) -> io::Result<Ending> {
        let Some(timeout) = self.timeout else { return child.wait().map(Ending::Exited) };
        if let Some(status) = child.wait_timeout(timeout)? {
            return Ok(Ending::Exited(status));
        }
        // The command is often a script, and what hangs is something that it started.
        #[cfg(unix)]
        let _ = nix::sys::signal::killpg(
            nix::unistd::Pid::from_raw(child.id() as i32),
            nix::sys::signal::SIGKILL,
        );
        child.kill()?;
        child.wait()?;
        Ok(Ending::TimedOut)
    }
}
