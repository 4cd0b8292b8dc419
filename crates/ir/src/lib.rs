//! The intermediate representation of the midge optimiser.
//!
//! The IR has LLVM's semantics in a denser form. A [`Module`] holds what functions share: types,
//! signatures, globals and metadata. A [`Function`] owns everything else, so that threads can edit
//! different functions while they share the module. Parameters, constants and instructions are all
//! [`Value`]s: indices of 24-byte records, each an [`Op`] and a [`Type`].
//!
//! ```
//! use midge_ir::{BinaryOp, Function, Module, Op, Type};
//!
//! let mut module = Module::default();
//! let signature = module.plain_signature(Type::I32, &[Type::I32]);
//! let global = module.declare_function(b"double", signature);
//!
//! let mut function = Function::new(&module, global);
//! let entry = function.create_block();
//! let x = function.params()[0];
//! let sum = function.append_op(entry, Op::binary(BinaryOp::Add, x, x), Type::I32);
//! function.append_op(entry, Op::Return { value: sum.into() }, Type::VOID);
//!
//! assert_eq!(function.insts(entry).count(), 2);
//! module.define(function);
//! ```

#[macro_use]
mod macros;

mod attributes;
mod casts;
mod constant;
mod debug;
mod description;
mod dwarf;
mod effects;
pub mod eval;
mod facts;
mod function;
mod global;
mod int;
mod interner;
mod intrinsic;
mod kinds;
mod layout;
mod library;
mod marks;
mod metadata;
mod module;
mod op;
mod operators;
mod plain_record;
mod profile;
mod reach;
mod source;
mod structors;
mod symbols;
mod types;

pub use cranelift_entity::packed_option::{PackedOption, ReservedValue};
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};

pub use attributes::*;
pub use constant::*;
pub use debug::*;
pub use description::*;
pub use dwarf::*;
pub use effects::*;
pub use facts::*;
pub use function::*;
pub use global::*;
pub use int::*;
pub use interner::*;
pub use intrinsic::*;
pub use kinds::Kinds;
pub use layout::*;
pub use library::*;
pub use marks::*;
pub use metadata::*;
pub use module::*;
pub use op::*;
pub use operators::*;
pub use plain_record::PlainRecord;
pub use reach::Reach;
pub use source::*;
pub use structors::{Moment, Structor};
pub use symbols::*;
pub use types::*;
