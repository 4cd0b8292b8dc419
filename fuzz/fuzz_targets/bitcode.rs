//! Any bitcode is refused with a proper error, or else optimised to a module that can be written and read again.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(failure) = midge_generator::check_any_bitcode(bytes) {
        panic!("{failure}");
    }
});
