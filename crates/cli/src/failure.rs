//! The ways in which a command fails, with their messages and exit codes.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::diagnostic;

/// Why a command did not finish. Each message is complete and ready to print.
#[derive(Debug)]
pub enum Failure {
    /// Something that the user can put right: bad input, or a file that cannot be read or written.
    Input(String),
    /// A command line that asks for the impossible.
    Usage(String),
    /// A bug in midge.
    Internal(String),
    /// An interpreted program could not go on.
    Stopped(String),
    /// Whoever was reading an interpreted program's output has left, as `head` does.
    ClosedPipe,
}

impl Failure {
    /// A mistake that has no place in the input.
    pub fn input(message: impl std::fmt::Display) -> Self {
        Self::Input(diagnostic::plain(&message.to_string(), &[]))
    }

    /// A mistake in the command line.
    pub fn usage(message: impl std::fmt::Display) -> Self {
        Self::Usage(diagnostic::plain(&message.to_string(), &[]))
    }

    /// The system's refusal to `action` the file at `path`.
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        Self::input(format_args!("cannot {action} {}: {error}", path.display()))
    }

    /// A failure to write standard output.
    pub fn stdout(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::io("write", Path::new("<stdout>"), error),
        }
    }

    /// A bug in midge, which these `options`, a subcommand first, show on `text`. Both are saved for a report.
    pub fn internal(message: &str, text: &[u8], options: &[String]) -> Self {
        let saved = match save_reproducer(text, options) {
            Ok(script) => format!("to reproduce it, run: sh {}", script.display()),
            Err(error) => format!("no reproducer could be saved: {error}"),
        };
        let notes = ["this is a bug in midge, not in the input", &saved];
        Self::Internal(diagnostic::plain(&format!("internal error: {message}"), &notes))
    }

    /// Both failures, if both are the user's to put right, and otherwise the one that is not.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Input(first), Self::Input(second)) => Self::Input(format!("{first}\n{second}")),
            (Self::Input(_), graver) | (graver, _) => graver,
        }
    }

    /// Prints the message, and returns the exit code.
    pub fn report(self) -> i32 {
        if let Self::Input(message)
        | Self::Usage(message)
        | Self::Internal(message)
        | Self::Stopped(message) = &self
        {
            note(message);
        }
        self.code()
    }

    fn code(&self) -> i32 {
        match self {
            Self::Input(_) => 1,
            Self::Usage(_) => 2,
            Self::Internal(_) => 70,
            Self::Stopped(_) => 125,
            Self::ClosedPipe => 0,
        }
    }
}

/// Prints a line on standard error. Unlike `eprintln!`, this does not panic if nobody is listening.
pub fn note(message: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{message}");
}

/// Saves `text` in a new folder, beside a script that optimises it, and returns the script's path.
fn save_reproducer(text: &[u8], options: &[String]) -> io::Result<PathBuf> {
    let folder = tempfile::Builder::new().prefix("midge-bug-").tempdir()?.keep();
    std::fs::write(folder.join("input.ll"), text)?;
    let quote = |word: OsString| format!("'{}'", word.to_string_lossy().replace('\'', r"'\''"));
    let typed: Vec<_> = std::env::args_os().map(quote).collect();
    let script = format!(
        "# midge {} was run as: {}\nexec {} {} \"${{1:-$(dirname \"$0\")/input.ll}}\" -o /dev/null\n",
        env!("CARGO_PKG_VERSION"),
        typed.join(" ").replace('\n', " "),
        quote(std::env::current_exe()?.into()),
        options.join(" "),
    );
    let path = folder.join("reproduce.sh");
    std::fs::write(&path, script)?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_internal_error_leaves_the_input_and_the_options() {
        let failure =
            Failure::internal("pass `dce` on @f", b"the input", &["opt".into(), "--passes=dce".into()]);
        let Failure::Internal(message) = &failure else { panic!("{failure:?}") };
        let message = anstream::adapter::strip_str(message).to_string();
        assert!(message.contains("internal error: pass `dce` on @f"), "{message}");

        let script = Path::new(message.split_once("run: sh ").unwrap().1.trim());
        assert!(std::fs::read_to_string(script).unwrap().contains(" opt --passes=dce "));
        assert_eq!(std::fs::read(script.with_file_name("input.ll")).unwrap(), b"the input");
        std::fs::remove_dir_all(script.parent().unwrap()).unwrap();
        assert_eq!(failure.code(), 70);
    }
}
