//! The `midge` command. `docs/cli.md` is its reference.
//!
//! This crate is all that knows of files, threads and processes. Each subcommand is a module with a `run`.

mod diagnostic;
mod failure;
mod input;
mod interpret;
mod opt;
mod output;
mod reduce;
mod timing;

use std::io::Write;
use std::path::Path;

use clap::Parser;

use crate::failure::Failure;

/// Threads free what others allocated, for which the system's allocator makes them wait on each other.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A fast optimiser of LLVM IR.
#[derive(Parser)]
#[command(name = "midge", version)]
enum Command {
    /// Optimise a module of LLVM IR text
    Opt(opt::Arguments),
    /// List the passes that `opt --passes` accepts
    Passes,
    /// Run a module's `main`, and exit with its code
    Run(interpret::Arguments),
    /// Shrink a module while a command still fails on it
    Reduce(reduce::Arguments),
}

fn main() {
    let result = match Command::parse() {
        Command::Opt(arguments) => opt::run(&arguments).map(|()| 0),
        Command::Passes => list_passes().map(|()| 0),
        Command::Run(arguments) => interpret::run(&arguments),
        Command::Reduce(arguments) => reduce::run(&arguments).map(|()| 0),
    };
    std::process::exit(result.unwrap_or_else(Failure::report));
}

fn list_passes() -> Result<(), Failure> {
    let passes = midge_driver::PASSES;
    let width = passes.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    output::write(Path::new("-"), |out| {
        passes.iter().try_for_each(|pass| writeln!(out, "{:width$}  {}", pass.name, pass.summary))
    })
}
