//! Any bytes are refused with a proper error, or else optimised to a module that verifies.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if let Err(failure) = midge_generator::check_any_text(text) {
        panic!("{failure}");
    }
});
