//! Machine code for midge's IR, by way of Cranelift: a [`Jit`] and [object files](object_file), for x86-64 and AArch64 Linux
//! under the C ABI.
//!
//! Functions are compiled in parallel on the current rayon pool, each alone, so the bytes do not depend on the
//! number of threads. What cannot be compiled is refused with an [`Error`] that names it. The input must verify.
//!
//! ```
//! use midge_cranelift::Jit;
//!
//! let scale_by = |factor: i64| midge_llvm::read(format!("
//!     define i64 @scale(i64 %x) {{
//!       %product = mul i64 %x, {factor}
//!       ret i64 %product
//!     }}
//!     define i64 @answer() {{
//!       %result = call i64 @scale(i64 21)
//!       ret i64 %result
//!     }}").as_bytes());
//! let module = scale_by(2)?;
//! let [scale, answer] = ["scale", "answer"].map(|name| module.find_global(name.as_bytes()).unwrap());
//!
//! let mut jit = Jit::new()?;
//! jit.define_module(&module)?;
//! let old = jit.code(answer).unwrap();
//!
//! // Only `scale` is compiled again. Its callers are linked anew, and the old code is left as it was.
//! let edited = scale_by(3)?;
//! jit.define(&edited, edited.body(scale))?;
//! let new = jit.code(answer).unwrap();
//!
//! // SAFETY: this is the type of `answer`, and both versions are still held.
//! let results = [&old, &new].map(|code| unsafe { code.as_fn::<extern "C" fn() -> i64>() }());
//! assert_eq!(results, [42, 63]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aarch64;
mod chunk;
mod compiler;
mod data;
mod dwarf;
mod elf;
mod error;
mod jit;
mod lower;
mod requests;
mod reuse;
mod roots;
mod target;
mod unit;
mod unwind;
mod x86;

pub use elf::{Compiled, ObjectOptions, object_file};
pub use error::Error;
pub use jit::{Code, Jit, Line, Roots};
pub use reuse::CodeCache;
pub use roots::has_managed_pointers;
pub use target::{Processor, serves};
