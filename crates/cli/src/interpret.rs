//! `midge run --interpret`: runs a module's `main` in the reference interpreter.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use midge_interp::{Error, Limits, Problem};

use crate::diagnostic;
use crate::failure::Failure;
use crate::input::Input;

/// Runs `program`, which is a file and its arguments, for at most `fuel` steps, and returns its exit code.
pub fn run(program: &[OsString], fuel: u64) -> Result<i32, Failure> {
    let input = Input::load(Path::new(&program[0]), None)?;
    let module = input.read()?;
    input.require_main(&module)?;
    let words: Vec<_> = program.iter().map(|word| word.as_encoded_bytes()).collect();
    let limits = Limits { fuel, ..Limits::default() };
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
