//! Tests of the reader and the printer, through their public functions.
//!
//! `UPDATE_EXPECT=1 cargo test -p midge-llvm` rewrites the expected texts.

mod editing;
mod errors;
mod limits;
mod round_trips;

use midge_ir::Module;

/// The inputs in `snapshots`, each with its name.
const SAMPLES: [(&str, &str); 7] = [
    ("addresses", include_str!("snapshots/addresses.ll")),
    ("debug", include_str!("snapshots/debug.ll")),
    ("descriptions", include_str!("snapshots/descriptions.ll")),
    ("globals", include_str!("snapshots/globals.ll")),
    ("instructions", include_str!("snapshots/instructions.ll")),
    ("old", include_str!("snapshots/old.ll")),
    ("spellings", include_str!("snapshots/spellings.ll")),
];

fn read(text: impl AsRef<[u8]>) -> Module {
    let text = text.as_ref();
    midge_llvm::read(text).unwrap_or_else(|error| panic!("{:?}: {error}", error.line_and_column(text)))
}

fn round_trip(text: impl AsRef<[u8]>) -> String {
    midge_llvm::to_string(&read(text))
}

/// The line, column and message of the fault in `text`.
fn fault(text: impl AsRef<[u8]>) -> String {
    let error = midge_llvm::read(text.as_ref()).err().expect("the text is refused");
    let (line, column) = error.line_and_column(text.as_ref());
    format!("{line}:{column}: {error}")
}

fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(work)
}

/// A module that is large enough to be read and printed in many pieces. Each function takes five lines.
fn large_module() -> String {
    let function = |n| {
        format!(
            "define i{0} @f{n}(i{0} %x) \"k\"=\"{1}\" {{\n  %y = call i{0} @llvm.ctpop.i{0}(i{0} %x), !tag !{n}\n  \
             ret i{0} %y, !inline !{{i32 {n}}}\n}}\n!{n} = distinct !{{!{2}}}\n",
            n % 50 + 1,
            n % 7,
            n / 2
        )
    };
    (0..3000).map(function).collect()
}
