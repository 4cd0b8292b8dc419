//! Turning what only midge's IR has into what LLVM's has, for the printer and the writer of bitcode alike.

mod records;

pub use self::records::PlainRecord;
