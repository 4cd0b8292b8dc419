//! Reads a module and prints it again: `cargo run -p midge-llvm --example round_trip IN.ll > OUT.ll`.
//!
//! The time that each half takes goes to standard error. `RAYON_NUM_THREADS` sets the threads.

use std::error::Error;
use std::time::Instant;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: round_trip IN.ll")?;
    let text = std::fs::read(&path)?;

    let start = Instant::now();
    let module = midge_llvm::read(&text).map_err(|error| {
        let (line, column) = error.line_and_column(&text);
        format!("{path}:{line}:{column}: {error}")
    })?;
    let reading = start.elapsed();
    midge_llvm::print(&module, &mut std::io::stdout())?;
    let printing = start.elapsed() - reading;

    let instructions: usize = module.functions().map(|function| function.all_insts().count()).sum();
    eprintln!("{instructions} instructions: read in {reading:.2?}, printed in {printing:.2?}");
    Ok(())
}
