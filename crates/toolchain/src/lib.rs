//! What it takes for midge to work beside other tools.
//!
//! [`backend`] turns an optimised module into one object file, with Cranelift, with LLVM's back end or with both. Nothing
//! here needs LLVM in order to be built: its library is loaded when a function is first sent to it. On Unix, `cc` stands in
//! for clang in a build.
//!
//! ```
//! use midge_driver::Backend;
//! use midge_toolchain::backend::{self, Llvm, Options};
//!
//! let mut module = midge_llvm::read(b"define i32 @main() { ret i32 0 }")?;
//! let llvm = Llvm::from_environment();
//! // Nothing here is hot, so Cranelift compiles it all.
//! let compiled = backend::compile(&mut module, &Options::new(Backend::Mixed, &llvm))?;
//! assert!(compiled.object.starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod backend;
#[cfg(unix)]
pub mod cargo;
#[cfg(unix)]
pub mod cc;

/// Whether `bytes` is bitcode itself, and not an object file with bitcode in a section, as those of Rust's standard library are.
#[cfg(unix)]
fn is_plain_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xC0\xDE")
}
