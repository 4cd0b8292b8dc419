//! Control-flow and data-flow analyses of midge's IR, and its verifier.
//!
//! An analysis is a plain value, computed from a function and never updated. Those that depend on the
//! control-flow graph alone are kept by [`Analyses`] until the graph changes. None recurses, and all
//! accept unreachable blocks and the ids of removed ones.
//!
//! ```
//! use midge_analysis::Analyses;
//! use midge_ir::{Function, Module, Op, Type};
//!
//! let mut module = Module::default();
//! let global = module.declare_function(b"wait", module.plain_signature(Type::VOID, &[Type::BOOL]));
//! let mut function = Function::new(&module, global);
//! let [entry, body, exit] = [(); 3].map(|()| function.create_block());
//! function.append_jump(entry, body);
//! function.append_op(body, Op::Branch { condition: function.params()[0] }, Type::VOID);
//! function.add_edge(body, body);
//! function.add_edge(body, exit);
//! function.append_op(exit, Op::Return { value: None.into() }, Type::VOID);
//!
//! let mut analyses = Analyses::default();
//! assert!(analyses.dominators(&function).dominates(body, exit));
//! assert_eq!(analyses.loops(&function).depth(body), 1);
//! ```

mod alias;
mod cache;
mod call_frequency;
mod call_graph;
mod dominators;
mod effects;
mod evident;
mod frequency;
mod frontiers;
mod function_effects;
mod graph;
mod groups;
mod heap;
mod induction;
mod inequalities;
mod liveness;
mod loops;
mod object_size;
mod order;
mod pointer_uses;
mod post_dominators;
mod relations;
mod target;
mod timeline;
pub mod transfer;
mod uses;
mod verify;

pub use alias::{AliasScope, Aliases, Extent, Index, Motion, Object, Objects, Place, PointsTo, is_sanitised};
pub use cache::Analyses;
pub use call_frequency::{CallFrequencies, Workload};
pub use call_graph::CallGraph;
pub use dominators::Dominators;
pub use effects::{
    CallEffects, argument_has, intrinsic_name, is_removable, is_speculatable, may_unwind_out, may_write,
    returns_twice,
};
pub use evident::{
    constant_bytes, constant_string, is_non_null, is_well_defined, objects_avoid_null, possible_bits,
    stated_align, stated_range,
};
pub use frequency::BlockFrequencies;
pub use frontiers::{DominanceFrontiers, FrontierSearch, IteratedFrontier};
pub use function_effects::{FunctionEffects, ParamEffects};
pub use heap::{HeapAction, HeapCall};
pub use induction::{Condition, ExitTest, Induction, Linear, Recurrence, Term, TripCount};
pub use inequalities::{Inequalities, Scope, Sum, Unknown};
pub use liveness::{Liveness, Span, SpanEnd};
pub use loops::{Loop, Loops};
pub use object_size::{Derivation, NullSize, ObjectSizes, SizeBound, SizeQuery};
pub use order::BlockOrder;
pub use pointer_uses::{Capture, PointerUse, for_each_pointer_use};
pub use post_dominators::PostDominators;
pub use relations::Relations;
pub use target::{Passed, TargetFeatures};
pub use timeline::{Time, Timeline};
pub use uses::Uses;
pub use verify::{VerifyError, verify_function, verify_globals, verify_module};
