//! The input steers the generator, whose module must survive every check.

#![no_main]

use midge_generator::{Case, Choices, Features};

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    let case = Case::new(Choices::from_bytes(script), Features::all());
    if let Err(failure) = case.check() {
        panic!("{failure}\n{case}");
    }
});
