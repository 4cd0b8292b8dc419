//! LLVM's bitcode: a stream of nested blocks of records, each a code and a list of numbers.

mod codes;
mod container;
mod layouts;
mod read;
mod write;

pub use self::container::is_bitcode;
pub use self::read::{is_for_thin_lto, read};
pub use self::write::{bitcode_of_part, write_bitcode};
