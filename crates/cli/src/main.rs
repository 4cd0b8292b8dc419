//! The `midge` command. `docs/cli.md` is its reference.
//!
//! This crate is all that knows of files, threads and processes. Each subcommand is a module with a `run`.

mod allocator;
mod cache;
#[cfg(unix)]
mod cargo;
#[cfg(unix)]
mod cc;
mod choice;
mod costs;
mod diagnostic;
mod failure;
mod graph;
mod input;
mod inspect;
mod interpret;
mod load;
mod native;
mod opt;
mod output;
#[cfg(unix)]
mod own_options;
mod passes;
mod pool;
mod profile;
mod progress;
mod reduce;
mod remarks;
mod settings;
#[cfg(unix)]
mod signals;
mod target;
mod temporary;
#[cfg(unix)]
mod threads;
mod timing;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use clap::{CommandFactory, Parser};

use crate::failure::Failure;

#[global_allocator]
static ALLOCATOR: allocator::BySize = allocator::BySize;

const EXAMPLES: &str = "\
Examples:
  cargo midge build --release
  midge opt program.ll -o optimised.ll
  midge cc -O2 program.c -o program
  make CC=\"midge cc\"

`midge help COMMAND` has more.";

/// A fast optimiser of LLVM IR.
#[derive(Parser)]
#[command(name = "midge", version, after_help = EXAMPLES)]
enum Command {
    /// Optimise a module of LLVM IR, as text or bitcode
    Opt(opt::Arguments),
    /// Run Cargo, with midge as the optimiser. `cargo midge` does the same
    #[cfg(unix)]
    Cargo(cargo::Arguments),
    /// Compile C as clang does, with midge as the optimiser
    #[cfg(unix)]
    Cc(cc::Arguments),
    /// Compile C++ as clang++ does, with midge as the optimiser
    #[cfg(unix)]
    #[command(name = "c++")]
    Cxx(cc::Arguments),
    /// List what each statement of a function adds to the cost of inlining it
    Costs(costs::Arguments),
    /// Write a module's control flow, dominators, calls or inequalities for Graphviz
    Graph(graph::Arguments),
    /// List the passes that `opt --passes` accepts
    Passes,
    /// Optimise and compile a module in memory, run its `main`, and exit with its code
    Run(native::RunArguments),
    /// Optimise and compile a module to a program or an object file
    Build(native::BuildArguments),
    /// Shrink a module while a command still fails on it
    Reduce(reduce::Arguments),
    /// Print a script that completes midge's commands and options in a shell
    #[command(after_help = "Example:\n  source <(midge completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() {
    std::process::exit(run(command_line()).unwrap_or_else(Failure::report));
}

/// Returns the exit code.
fn run(words: Vec<OsString>) -> Result<i32, Failure> {
    #[cfg(unix)]
    if let Some(result) = cargo::serve_build(&words, <Command as clap::Subcommand>::has_subcommand) {
        return result;
    }
    match Command::parse_from(words) {
        #[cfg(unix)]
        Command::Cargo(arguments) => cargo::run(arguments),
        Command::Opt(arguments) => opt::run(&arguments).map(|()| 0),
        #[cfg(unix)]
        Command::Cc(arguments) => cc::run(arguments, cc::Driver::C),
        #[cfg(unix)]
        Command::Cxx(arguments) => cc::run(arguments, cc::Driver::Cxx),
        Command::Completions { shell } => print_completions(shell).map(|()| 0),
        Command::Costs(arguments) => costs::run(&arguments).map(|()| 0),
        Command::Graph(arguments) => graph::run(&arguments).map(|()| 0),
        Command::Passes => passes::list().map(|()| 0),
        Command::Run(arguments) => native::run(arguments),
        Command::Build(arguments) => native::build(arguments).map(|()| 0),
        Command::Reduce(arguments) => reduce::run(&arguments).map(|()| 0),
    }
}

/// The process's arguments. Under the name `midge-cc` or `midge-c++`, for tools that want a compiler to be one word,
/// the subcommand is implied.
fn command_line() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    let name = words.first().and_then(|path| Path::new(path).file_name()?.to_str()?.strip_prefix("midge-"));
    if let Some(subcommand @ ("cc" | "c++")) = name {
        words.insert(1, subcommand.into());
    }
    if words.get(1).is_some_and(|subcommand| subcommand == "opt") {
        opt::respell(&mut words[2..]);
    }
    words
}

fn print_completions(shell: clap_complete::Shell) -> Result<(), Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "midge", &mut script);
    output::write(Path::new("-"), |out| out.write_all(&script))
}
