//! `midge cc` and `midge c++`: stand-ins for the compiler in a build. [`midge_toolchain::cc`] drives clang, and this
//! module gives it the optimiser's settings, threads, files and messages.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use midge_driver::Backend;
use midge_toolchain::backend::{self, Compiled};
pub use midge_toolchain::cc::Driver;
use midge_toolchain::cc::{self, Error, Outcome, Request, Unit};
use midge_transforms::size::Goal;

use crate::failure::{self, Failure};
use crate::input::Input;
use crate::output::{self, Outputs};
use crate::settings::{BACKENDS, Optimised, Settings};
use crate::temporary::Temporary;
use crate::threads::Budget;
use crate::{diagnostic, native, own_options, pool};

/// The variable that chooses the back end, unless an option does.
const BACKEND_VARIABLE: &str = "MIDGE_BACKEND";

const EXAMPLES: &str = "\
The arguments are clang's. Those of `midge opt` are written --midge-OPTION[=VALUE].
--midge-backend=llvm|mixed|cranelift, or MIDGE_BACKEND, chooses who makes the machine code.
MIDGE_CLANG names the clang to use, which is clang-22 by default.

Examples:
  midge cc -O2 main.c util.c -o program
  midge cc -O2 --midge-remarks=inline -c main.c
  make CC=\"midge cc\" MIDGE_BACKEND=mixed
  CC=\"midge cc\" CXX=\"midge c++\" cmake -B build";

/// The command line of `midge cc` and `midge c++`.
#[derive(clap::Args)]
#[command(disable_help_flag = true, after_help = EXAMPLES)]
pub struct Arguments {
    /// What clang would be given
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGUMENTS")]
    words: Vec<OsString>,
}

/// Runs the command, and ends the process or returns the exit code.
pub fn run(arguments: Arguments, driver: Driver) -> Result<i32, Failure> {
    let budget = Budget::inherit();
    let (mut settings, words) = separate(arguments.words);
    if settings.backend.is_none() {
        settings.backend = backend_from_environment()?;
    }
    let request = Request { driver, words, backend: settings.backend, needs_lines: settings.needs_lines() };
    let mut host = Host { settings, budget, scratch: None, outputs: Outputs::default() };
    let code = match cc::run(request, &mut host) {
        Outcome::Ended(0) => std::mem::take(&mut host.outputs).commit().map(|()| 0)?,
        Outcome::Ended(code) => code,
        Outcome::LeftTo(mut command) => {
            drop(host);
            let error = command.exec();
            return Ok(report(Error::NoClang { program: command.get_program().into(), error }));
        }
    };
    drop(host);
    // An ordinary exit would run the destructors of LLVM's library, which takes 1% of the time of a small source.
    signal_hook::low_level::exit(code)
}

/// Takes midge's own options out of `words`.
fn separate(words: Vec<OsString>) -> (Settings, Vec<OsString>) {
    let (own, others) = own_options::separate(words, &[]);
    // Other compilers of a parallel build share the terminal.
    (own_options::parse("midge cc", own.iter().map(String::as_str).chain(["--no-progress"])), others)
}

fn backend_from_environment() -> Result<Option<Backend>, Failure> {
    let Some(name) = std::env::var_os(BACKEND_VARIABLE).filter(|name| !name.is_empty()) else {
        return Ok(None);
    };
    let unknown = || {
        let names = Vec::from_iter(BACKENDS.iter().map(|entry| entry.0)).join(", ");
        Failure::usage(format_args!("{BACKEND_VARIABLE} is `{}`, but must be one of {names}", name.display()))
    };
    BACKENDS.iter().find(|entry| name == entry.0).map(|entry| Some(entry.1)).ok_or_else(unknown)
}

fn report(error: Error) -> i32 {
    const ADVICE: &str = "midge needs clang 22 here, which MIDGE_CLANG may name";
    match error {
        Error::Reported(code) => code,
        Error::NoClang { .. } => Failure::Input(diagnostic::plain(&error.to_string(), &[ADVICE])).report(),
        Error::Other(message) => Failure::input(message).report(),
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Reported(failure.report())
    }
}

/// What all the sources of one command share.
struct Host {
    /// How to optimise, but for the level, which each unit states.
    settings: Settings,
    budget: Budget,
    scratch: Option<Temporary>,
    /// The files that midge's own options ask for.
    outputs: Outputs,
}

impl Host {
    /// Has `work` optimise `unit`, on as many threads as the build can spare.
    fn work_on<T: Send>(
        &mut self,
        Unit { name, bitcode, level, is_repeat }: Unit,
        work: impl FnOnce(&Settings, &mut Input, &mut Outputs) -> Result<T, Failure> + Send,
    ) -> cc::Result<T> {
        let Self { settings, budget, outputs, .. } = self;
        (settings.level, settings.remarks.are_withheld) = ((level, Goal::Speed), is_repeat);
        let share = budget.claim(pool::threads_for(settings.jobs, bitcode.len()));
        let (pool, mut input) =
            (pool::start(share.threads(), |pool| pool.build())?, Input::made(name, bitcode));
        Ok(pool.install(|| work(settings, &mut input, outputs))?)
    }

    /// Frees the module, since a command may have many sources. The last is not waited for.
    fn finish<T>(optimised: Optimised<T>) -> T {
        let Optimised { module, emitted, .. } = optimised;
        rayon::spawn(|| drop(std::mem::ManuallyDrop::into_inner(module)));
        emitted
    }
}

impl cc::Host for Host {
    fn optimise(&mut self, unit: Unit) -> cc::Result<Vec<u8>> {
        self.work_on(unit, |settings, input, outputs| {
            let name = PathBuf::from(&input.name);
            let optimised = settings.optimise(input, Vec::new(), outputs, |module, _| {
                backend::identify(module);
                let mut bitcode = Vec::new();
                let written = midge_llvm::write_bitcode(module, &mut bitcode);
                written.map(|()| bitcode).map_err(|error| Failure::io("write", &name, &error))
            });
            optimised.map(Self::finish)
        })
    }

    fn compile(
        &mut self,
        unit: Unit,
        options: &backend::Options,
    ) -> cc::Result<Result<Compiled, backend::Error>> {
        self.work_on(unit, |settings, input, outputs| {
            let optimised = settings.compile_quietly(input, Vec::new(), outputs, options)?;
            match optimised.emitted {
                Ok(_) | Err(backend::Error::Llvm(_) | backend::Error::Library(_)) => {
                    Ok(Self::finish(optimised))
                }
                Err(error) => Err(native::explain_backend(error, settings, input, &optimised.module)),
            }
        })
    }

    fn scratch(&mut self) -> cc::Result<PathBuf> {
        let folder = self.scratch.take().map_or_else(Temporary::folder, Ok)?;
        Ok(self.scratch.insert(folder).path().into())
    }

    fn write(&mut self, path: &Path, bytes: &[u8]) -> cc::Result<()> {
        Ok(output::write(path, |out| out.write_all(bytes))?)
    }

    fn check_outputs(&self, inputs: &[&Path], outputs: &[(&str, &Path)]) -> cc::Result<()> {
        if self.settings.outputs().is_empty() {
            return Ok(());
        }
        outputs.iter().try_for_each(|&output| self.settings.check_outputs(&[], Some(output), &[]))?;
        let files: Vec<_> = inputs.iter().copied().filter(|path| path.is_file()).collect();
        Ok(self.settings.check_outputs(&files, None, &[])?)
    }

    fn warn(&self, message: &str) {
        failure::note(diagnostic::warning(message));
    }

    fn report(&self, error: Error) -> i32 {
        report(error)
    }
}
