//! The manual shows the pipeline that the code has. `MIDGE_BLESS=1` rewrites it.

use std::path::Path;

use midge_driver::{Backend, Level, Pipeline};

/// Making the pipeline also checks the rules for its order, in a debug build.
#[test]
fn the_manual_shows_the_order_of_o2() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/architecture.md");
    let manual = std::fs::read_to_string(&path).unwrap();
    let (before, rest) = manual.split_once("```text pipeline\n").expect("the manual has the block");
    let (shown, after) = rest.split_once("```").unwrap();
    let actual = Pipeline::for_backend(Level::O2, Backend::Cranelift).to_string();
    if shown != actual && std::env::var_os("MIDGE_BLESS").is_some() {
        std::fs::write(path, format!("{before}```text pipeline\n{actual}```{after}")).unwrap();
    } else {
        assert_eq!(shown, actual);
    }
}
