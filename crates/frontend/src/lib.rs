//! A builder of midge's IR for language implementers. It needs no knowledge of SSA.
//!
//! A [`ModuleBuilder`] declares functions, statics and layouts, and a [`FunctionBuilder`] makes one body, statement by
//! statement. Every operand is a [`Place`]: a variable, a field of an element of an array, a constant, or the
//! [`Temporary`] that an earlier operation gave. The optimiser turns the variables into SSA values.
//!
//! A mistake gives an [`Error`] that names it, and the builder can go on afterwards. A body that
//! [`finish`](FunctionBuilder::finish) returns is valid IR.
//!
//! ```
//! use midge_frontend::{ModuleBuilder, Prototype};
//! use midge_ir::{BinaryOp, Type};
//!
//! // main() { total = 0; for i in 0..10 { total += i }; return total }
//! let mut unit = ModuleBuilder::default();
//! let main = unit.declare_function("main", &Prototype::new(Type::I32, &[]))?;
//!
//! let mut body = unit.function(main)?;
//! let total = body.variable("total", Type::I32)?;
//! let (_, i) = body.begin_for(0, 10)?;
//! let sum = body.binary(BinaryOp::Add, total, i)?;
//! body.assign(total, sum)?;
//! body.end_loop()?;
//!
//! let mistake = body.return_value(true).unwrap_err();
//! assert_eq!(mistake.to_string(), "the result must have type i32, not i1");
//! body.return_value(total)?;
//! let body = body.finish()?;
//! unit.define(body);
//!
//! assert_eq!(midge_interp::run_main(unit.module(), &[], &mut Vec::new(), Default::default())?, 45);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abi;
mod debug;
mod error;
mod function;
mod layouts;
mod module;
mod place;
mod prototype;
mod runtime;
mod statics;

pub use error::{Error, Result};
pub use function::{Binding, CallHints, Callee, FunctionBuilder, Label, Loop, ValueBlock};
pub use module::{Check, ModuleBuilder};
pub use place::{BoundsCheck, Local, Place, Temporary};
pub use prototype::{Inlining, Prototype, Returns};
pub use runtime::Allocator;
