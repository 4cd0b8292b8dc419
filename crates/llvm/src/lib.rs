//! A reader and a printer of LLVM IR text, each parallel over function bodies.
//!
//! Both run on the current rayon pool, and give the same result for any number of threads.
//! `docs/llvm-text.md` says what is read and what is normalised on the way.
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
//! let broken = b"define void @f() {\n  br label %nowhere\n}";
//! let error = midge_llvm::read(broken).err().expect("the label is not defined");
//! assert_eq!(error.line_and_column(broken), (2, 12));
//! # Ok::<(), midge_llvm::ReadError>(())
//! ```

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

pub use error::{ReadError, Rejection};
pub use print::{Listing, function_to_string, print, to_string, type_to_string};
pub use read::{locate_global, read, read_with};
