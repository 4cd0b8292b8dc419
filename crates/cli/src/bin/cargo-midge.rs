//! `cargo midge`, which is `midge cargo` under the name that Cargo looks for.

use std::io;
use std::process::Command;

fn main() {
    // Cargo passes the name of the subcommand first.
    let words = std::env::args_os().skip(1).enumerate().filter(|(at, word)| *at > 0 || word != "midge");
    let error = match std::env::current_exe() {
        Ok(own) => {
            take_over(Command::new(own.with_file_name("midge")).arg("cargo").args(words.map(|it| it.1)))
        }
        Err(error) => error,
    };
    eprintln!("error: cannot run the `midge` that was installed beside `cargo-midge`: {error}");
    std::process::exit(1);
}

#[cfg(unix)]
fn take_over(midge: &mut Command) -> io::Error {
    std::os::unix::process::CommandExt::exec(midge)
}

#[cfg(not(unix))]
fn take_over(_: &mut Command) -> io::Error {
    io::Error::other("`cargo midge` needs Linux")
}
