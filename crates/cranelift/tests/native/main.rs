//! Native code, run in this process and compared with the interpreter or with Rust.

#![cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux"))]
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

/// `text`, which is written for x86-64, as it suits this machine.
fn for_this_machine(text: &str) -> String {
    match cfg!(target_arch = "aarch64") {
        true => text
            .replace("x86_64-", "aarch64-")
            .replace("x86_fp80", "fp128")
            .replace("\"target-features", "\"midge.features"),
        false => text.into(),
    }
}

fn read(text: &str) -> Module {
    let module = midge_llvm::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"));
    midge_analysis::verify_module(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}
