//! Standing in for clang in a build.
//!
//! The command line decides which of four routes is taken.
//!
//! | Command | Route |
//! | --- | --- |
//! | It makes no code, as for preprocessing or an ordinary link | It is left to clang |
//! | It has only options whose effects midge knows | `direct`: clang runs once for each source, and the back end runs in this process |
//! | It has any other option | `planned`: clang says what it would run, and each job that makes code is `split` in three |
//! | It links with `-flto` | `lto`: the linker merges the bitcode, midge compiles that, and the linker runs again |
//!
//! The optimiser's settings, the threads, and the files that must go if a signal comes belong to a [`Host`].

mod arguments;
mod clang;
mod direct;
mod instrumentation;
mod job;
mod lto;
mod options;
mod plan;
mod planned;
mod replay;
mod response;
mod split;
mod trace;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use midge_driver::{Backend, Level};

use self::arguments::{Arguments, Route};
use self::clang::Clang;
pub use self::clang::Driver;
use self::planned::Attempt;
use crate::backend::{self, Compiled, Llvm};

/// A command for the compiler.
pub struct Request {
    /// Which of clang's drivers it is meant for.
    pub driver: Driver,
    /// Its arguments.
    pub words: Vec<OsString>,
    /// The back end, if one was chosen. Otherwise it is LLVM's, except for a [trivial](backend::Options::spares_llvm) module.
    pub backend: Option<Backend>,
    /// Whether the host needs source lines, even without `-g`.
    pub needs_lines: bool,
}

/// What came of a [`Request`].
pub enum Outcome {
    /// It is done, with this exit code.
    Ended(i32),
    /// What is left is to run this, which may take the place of the process.
    LeftTo(Command),
}

/// A module for the [`Host`] to optimise.
pub struct Unit {
    /// What messages call it.
    pub name: String,
    /// Its bitcode.
    pub bitcode: Vec<u8>,
    /// How much to optimise it. For `-Os` and `-Oz`, the front end has marked the functions.
    pub level: Level,
    /// Whether it has been optimised before, so that its remarks have been made.
    pub is_repeat: bool,
}

/// What a command needs of the program that runs it.
pub trait Host {
    /// Optimises `unit`, [identifies](backend::identify) midge in it, and gives its bitcode.
    fn optimise(&mut self, unit: Unit) -> Result<Vec<u8>>;

    /// Optimises `unit`, and compiles it. The inner error is one for which LLVM's own tools may have a remedy or a better
    /// message: [`backend::Error::Llvm`] or [`backend::Error::Library`].
    fn compile(&mut self, unit: Unit, options: &backend::Options)
    -> Result<Result<Compiled, backend::Error>>;

    /// A folder for temporary files, which is the same each time.
    fn scratch(&mut self) -> Result<PathBuf>;

    /// Replaces the file at `path`, whole or not at all.
    fn write(&mut self, path: &Path, bytes: &[u8]) -> Result<()>;

    /// Fails if a file that the host will write is one of `inputs`, or one of `outputs`, each after its option.
    fn check_outputs(&self, inputs: &[&Path], outputs: &[(&str, &Path)]) -> Result<()>;

    /// Shows a warning.
    fn warn(&self, message: &str);

    /// Shows `error`, and gives the exit code for it.
    fn report(&self, error: Error) -> i32;
}

/// Why a step did not get to its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The host or another program has said why, and this is the exit code.
    #[error("a step ended with the code {0}")]
    Reported(i32),
    /// clang could not be started.
    #[error("cannot run {}: {error}", program.display())]
    NoClang {
        /// The name that was tried.
        program: OsString,
        /// What the system said.
        error: io::Error,
    },
    /// Anything else that the user can put right.
    #[error("{0}")]
    Other(String),
}

impl Error {
    /// The system's refusal to `action` the file at `path`.
    fn io(action: &str, path: impl AsRef<Path>, error: &io::Error) -> Self {
        Self::Other(format!("cannot {action} {}: {error}", path.as_ref().display()))
    }
}

/// The result of a step.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Does what `request` asks.
pub fn run(request: Request, host: &mut dyn Host) -> Outcome {
    let Request { driver, words, backend, needs_lines } = request;
    let arguments = Arguments::parse(&words);
    let clang = Clang { driver, words };
    let mut session =
        Session { host, arguments: &arguments, backend, needs_lines, llvm: Llvm::from_environment() };
    let outcome = match arguments.route() {
        Route::Clang => Ok(Outcome::LeftTo(clang.command(&[]))),
        Route::Direct => session.run_directly(driver),
        Route::Link => session.link(clang),
        Route::Planned(obstacle) => session.run_as_planned(clang, &obstacle, Attempt::None),
    };
    outcome.unwrap_or_else(|error| Outcome::Ended(session.host.report(error)))
}

/// What the steps of one command share. Each route adds its methods.
struct Session<'a> {
    host: &'a mut dyn Host,
    arguments: &'a Arguments,
    backend: Option<Backend>,
    needs_lines: bool,
    llvm: Llvm,
}

impl Session<'_> {
    /// The options that have the front end state what the optimiser must know. They go before the user's, so that any `-g`
    /// wins.
    fn front_end_words(&self) -> Vec<OsString> {
        let mut words = vec!["--start-no-unused-arguments"];
        words.extend(self.needs_lines.then_some("-gline-tables-only"));
        for opt_out in self.arguments.opt_outs() {
            words.extend(["-Xclang", "-default-function-attr", "-Xclang", opt_out.attribute()]);
        }
        words.push("--end-no-unused-arguments");
        words.into_iter().map(Into::into).collect()
    }

    /// Fails if the back end is Cranelift, since `obstacle` needs LLVM's.
    fn require_llvm(&self, obstacle: &str) -> Result<()> {
        match self.backend {
            Some(Backend::Cranelift) => Err(Error::Other(format!(
                "the back end `cranelift` cannot honour {obstacle}; choose `mixed` or `llvm`"
            ))),
            _ => Ok(()),
        }
    }

    /// The object file of `unit`. There is none if LLVM's own tools should make it, to place a diagnostic or because
    /// this process cannot. `adjust` completes the options.
    fn compile_here(
        &mut self,
        unit: Unit,
        adjust: impl FnOnce(&mut backend::Options),
    ) -> Result<Option<Vec<u8>>> {
        let backend = self.backend.unwrap_or(Backend::Llvm);
        let mut options = backend::Options::new(backend, &self.llvm);
        (options.spares_llvm, options.is_aggressive) =
            (self.backend.is_none(), self.arguments.is_aggressive());
        adjust(&mut options);
        match self.host.compile(unit, &options)? {
            Ok(Compiled { object, warnings, .. }) if warnings.is_empty() || backend == Backend::Cranelift => {
                let shown = warnings.iter().filter(|_| !self.arguments.has("-w"));
                shown.for_each(|warning| self.host.warn(warning));
                Ok(Some(object))
            }
            // A clang that is linked statically comes without the library, and has the same back end.
            Err(backend::Error::Library(why)) if backend != Backend::Llvm => Err(Error::Other(why)),
            _ => Ok(None),
        }
    }

    /// The path of the temporary file `name`.
    fn temporary(&mut self, name: impl AsRef<Path>) -> Result<PathBuf> {
        Ok(self.host.scratch()?.join(name))
    }

    /// Writes the temporary file `name`, and gives its path.
    fn save(&mut self, name: impl AsRef<Path>, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.temporary(name)?;
        std::fs::write(&path, bytes).map_err(|error| Error::io("write", &path, &error))?;
        Ok(path)
    }

    /// A copy of standard input if that is the `source`, since a source may have to be read again.
    fn standard_input_for(&mut self, source: &Path) -> Result<Option<PathBuf>> {
        if source != "-" {
            return Ok(None);
        }
        let path = self.temporary("source")?;
        if !path.exists() {
            let copy =
                std::fs::File::create(&path).and_then(|mut file| io::copy(&mut io::stdin(), &mut file));
            copy.map_err(|error| Error::io("copy", "<stdin>", &error))?;
        }
        Ok(Some(path))
    }
}

fn load(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| Error::io("read", path, &error))
}

/// Removes an earlier result, which would pass for that of a step that has failed.
fn remove_stale(output: &Path) {
    if output != "-" && std::fs::symlink_metadata(output).is_ok_and(|metadata| metadata.is_file()) {
        let _ = std::fs::remove_file(output);
    }
}
