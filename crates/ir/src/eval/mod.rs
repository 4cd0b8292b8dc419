//! The meaning of each pure operation, written once for the constant folder and the interpreter.
//!
//! The functions on [`Int`](crate::Int) and [`Float`] are exact: they say when the result is poison and
//! when the behaviour is undefined. [`fold()`] and [`load()`] lift them to constants of any type, and answer
//! with a refinement or not at all. No result depends on the host.
//!
//! ```
//! use midge_ir::eval::{Fault, int_binary};
//! use midge_ir::{BinaryOp, Flags, Int};
//!
//! let (a, b) = (Int::new(8, 100), Int::new(8, 50));
//! assert_eq!(int_binary(BinaryOp::Add, Flags::NUW, &a, &b), Ok(Int::new(8, 150)));
//! assert_eq!(int_binary(BinaryOp::Add, Flags::NSW, &a, &b), Err(Fault::Poison));
//! ```

mod float;
mod fold;
mod integer;
mod load;
mod members;
mod scalar;

pub use float::*;
pub use fold::fold;
pub use integer::*;
pub use load::load;
pub use members::aggregate;
pub use scalar::cancel_casts;

/// Why an operation has no ordinary result.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fault {
    /// The result is poison.
    Poison,
    /// The behaviour is undefined.
    Undefined,
}

#[inline]
fn poison_if(broken: bool) -> Result<(), Fault> {
    if broken { Err(Fault::Poison) } else { Ok(()) }
}
