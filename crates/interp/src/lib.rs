//! The reference interpreter, and the refinement check that is built on it.
//!
//! [`run_main`] runs a program under the IR's exact semantics and reports undefined behaviour where it
//! happens. [`refines`] runs one function before and after a transformation, on generated inputs, and looks
//! for a behaviour that only the second has. Both expect IR that the verifier accepts.
//!
//! ```
//! use midge_interp::{Limits, RefinementOptions, module_refines, run_main};
//! use midge_ir::{BinaryOp, Flags, Function, Module, Op, Type};
//!
//! // A `main` that returns its number of arguments plus 41.
//! let program = |flags| {
//!     let mut module = Module::default();
//!     let main = module.declare_function(b"main", module.plain_signature(Type::I32, &[Type::I32]));
//!     let mut function = Function::new(&module, main);
//!     let (entry, lhs, rhs) = (function.create_block(), function.params()[0], function.int(Type::I32, 41));
//!     let sum = function.append_op(entry, Op::Binary { op: BinaryOp::Add, flags, lhs, rhs }, Type::I32);
//!     function.append_op(entry, Op::Return { value: sum.into() }, Type::VOID);
//!     module.define(function);
//!     module
//! };
//! let (wrapping, strict) = (program(Flags::empty()), program(Flags::NUW));
//! assert_eq!(run_main(&wrapping, &[b"example"], &mut Vec::new(), Limits::default()).unwrap(), 42);
//!
//! // A flag may be dropped, but not made up.
//! let options = RefinementOptions::default();
//! assert!(module_refines(&strict, &wrapping, &options).is_ok());
//! assert!(module_refines(&wrapping, &strict, &options).is_err());
//! ```

mod compute;
mod error;
mod library;
mod machine;
mod memory;
mod program;
mod refinement;
mod value;

pub use error::{Error, Problem, Site};
pub use program::{Limits, Program, run_main, run_main_with_streams};
pub use refinement::{Counterexample, Coverage, RefinementOptions, module_refines, refines};
