//! Whatever is read and verifies is printed as text that reads, verifies and prints the same again.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if let Err(failure) = midge_generator::check_round_trip(text) {
        panic!("{failure}");
    }
});
