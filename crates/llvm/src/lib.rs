//! Readers and writers of LLVM's text and bitcode, each parallel over function bodies.
//!
//! All run on the current rayon pool, and give the same result for any number of threads.
//! `docs/llvm-text.md` and `docs/bitcode.md` say what is read and what is normalised on the way.
//!
//! ```
//! let text = b"define i32 @second(ptr %pair) {
//!   %field = getelementptr { i32, i32 }, ptr %pair, i64 0, i32 1
//!   %value = load i32, ptr %field
//!   ret i32 %value
//! }";
//! let module = midge_llvm::read(text)?;
//! assert!(midge_llvm::to_string(&module).contains("%field = getelementptr i8, ptr %pair, i64 4"));
//!
//! let mut bitcode = Vec::new();
//! midge_llvm::write_bitcode(&module, &mut bitcode)?;
//! assert_eq!(midge_llvm::to_string(&midge_llvm::read(&bitcode)?), midge_llvm::to_string(&module));
//!
//! let broken = b"define void @f() {\n  br label %nowhere\n}";
//! let error = midge_llvm::read(broken).err().expect("the label is not defined");
//! assert_eq!(error.line_and_column(broken), (2, 12));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bitcode;
mod build;
mod builtin;
mod dwarf;
mod error;
mod float;
pub mod limits;
mod lower;
mod parallel;
mod print;
mod read;
mod spelling;
mod target;

use midge_ir::{Function, Global, Module};

pub use bitcode::{bitcode_of_part, is_bitcode, is_for_thin_lto, write_bitcode};
pub use error::{ReadError, Rejection};
pub use lower::Part;
pub use print::{Listing, function_to_string, print, to_string, type_to_string};
pub use read::locate_global;

/// Reads a module of LLVM's text or, if it [starts so](is_bitcode), of its bitcode.
pub fn read(input: &[u8]) -> Result<Module, ReadError> {
    read_with(input, |_, _| Ok(()))
}

/// As [`read()`], running `hook` on each body, on the thread that has just read it.
///
/// The module that the hook sees is complete but for its bodies and, in bitcode, the attachments of the functions that
/// have those. A body that uses an intrinsic without a declaration waits until the others are done and the declaration has
/// been added after the other globals.
pub fn read_with(
    input: &[u8],
    hook: impl Fn(&Module, &mut Function) -> Result<(), Rejection> + Sync,
) -> Result<Module, ReadError> {
    read_reachable(input, |module| module.globals.keys().collect(), hook)
}

/// As [`read_with`], for a caller that will remove the globals that are not needed.
///
/// A body in bitcode is only decoded if it is [reached](midge_ir::Reach) from the module's own roots or from those that
/// `roots` gives, through the bodies as `hook` leaves them. Any other function still counts as defined, but has no body.
/// Text is read in full.
pub fn read_reachable(
    input: &[u8],
    roots: impl FnOnce(&Module) -> Vec<Global>,
    hook: impl Fn(&Module, &mut Function) -> Result<(), Rejection> + Sync,
) -> Result<Module, ReadError> {
    let module =
        if is_bitcode(input) { bitcode::read(input, roots, &hook) } else { read::read(input, &hook) };
    module.map_err(|error| *error)
}
