//! Native code, run in this process and compared with the interpreter or with Rust.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]
#![allow(unsafe_code, reason = "the tests call compiled code")]

mod agree;
mod generated;
mod jit;
mod lifetimes;
mod mixed;
mod operations;
mod refusals;
mod reuse;

use midge_ir::Module;

fn read(text: &str) -> Module {
    let module = midge_llvm::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    midge_analysis::verify_module(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}
