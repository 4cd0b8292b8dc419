//! `midge run --interpret`: runs a module's `main` in the reference interpreter.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use midge_interp::{Error, Limits, Problem};

use crate::diagnostic;
use crate::failure::Failure;
use crate::input::Input;

/// The command line of `midge run`.
#[derive(clap::Args)]
pub struct Arguments {
    /// Use the reference interpreter, which reports undefined behaviour
    #[arg(long, required = true)]
    interpret: bool,
    /// Stop after this many steps
    #[arg(long, value_name = "N", default_value_t = Limits::default().fuel)]
    fuel: u64,
    /// The module, or - for standard input, and then the program's own arguments
    #[arg(required = true, trailing_var_arg = true, num_args = 1.., value_names = ["IN.ll", "ARGUMENTS"])]
    program: Vec<OsString>,
}

/// Runs the command, and returns the program's exit code.
pub fn run(arguments: &Arguments) -> Result<i32, Failure> {
    let input = Input::load(Path::new(&arguments.program[0]), None)?;
    let module = input.read()?;
    if module.find_global(b"main").and_then(|main| module.body(main)).is_none() {
        return Err(Failure::input(format_args!("{} does not define @main", input.name)));
    }
    let words: Vec<_> = arguments.program.iter().map(|word| word.as_encoded_bytes()).collect();
    let limits = Limits { fuel: arguments.fuel, ..Limits::default() };
    let mut output = io::stdout().lock();
    let result = midge_interp::run_main_with_streams(&module, &words, &mut output, &mut io::stderr(), limits);
    let flushed = output.flush().map_err(|error| Failure::stdout(&error));
    let code = result.map_err(|error| stopped(&input, &error))?;
    flushed.map(|()| code)
}

fn stopped(input: &Input, error: &Error) -> Failure {
    if let Problem::Output(error) = &error.problem {
        return Failure::stdout(error);
    }
    let message = error.to_string();
    let shown =
        error.site.as_ref().and_then(|site| input.show_instruction(site.global, site.value, &message));
    Failure::Stopped(shown.unwrap_or_else(|| diagnostic::plain(&message, &[])))
}
