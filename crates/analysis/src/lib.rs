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

mod cache;
mod cfg;
mod groups;
mod induction;
mod ipo;
mod memory;
pub mod prover;
mod sets;
mod target;
mod values;
mod verify;

pub use cache::Analyses;
pub use cfg::counts::{BlockCounts, Heat};
pub use cfg::cycles::cyclic_blocks;
pub use cfg::dominators::Dominators;
pub use cfg::edge::Edge;
pub use cfg::failure::{gives_up, guards_failure, is_failure};
pub use cfg::frequency::{
    BlockFrequencies, cold_blocks, guessed_probabilities, is_unlikely, is_weighed, probabilities,
};
pub use cfg::frontiers::{DominanceFrontiers, FrontierSearch, IteratedFrontier};
pub use cfg::loops::{Loop, Loops};
pub use cfg::order::BlockOrder;
pub use cfg::post_dominators::PostDominators;
pub use cfg::timeline::{Time, Timeline};
pub use induction::{Condition, Evaluation, ExitTest, Induction, Linear, Recurrence, Term, TripCount};
pub use ipo::call_frequency::{BlockWeights, CallFrequencies, Workload};
pub use ipo::call_graph::CallGraph;
pub use ipo::function_effects::{FunctionEffects, ParamEffects};
pub use memory::alias::{
    AliasScope, Aliases, Extent, Index, Motion, Object, Objects, Place, PointsTo, is_sanitised,
};
pub use memory::effects::{
    CallEffects, argument_has, intrinsic_name, is_removable, is_speculatable, may_unwind_out, may_write,
    returns_twice,
};
pub use memory::heap::{HeapAction, HeapCall};
pub use memory::index::{Finding, MemoryIndex};
pub use memory::object_size::{Derivation, NullSize, ObjectSizes, SizeBound, SizeQuery};
pub use memory::partial_escape;
pub use memory::pointer_uses::{Capture, PointerUse, for_each_pointer_use};
pub use memory::slots::{fixed_slot_size, is_in_frame, is_in_slot, is_traceable_address};
pub use prover::inequalities::{Inequalities, Scope, Sum, Unknown};
pub use sets::DisjointSets;
pub use target::cost::{instruction_size, is_free, recurrence_latency};
pub use target::features::{Passed, TargetFeatures};
pub use values::affine::Affine;
pub use values::conditions::{Comparison, Connective};
pub use values::evident::{
    constant_at, constant_bytes, constant_facts, constant_string, evident_facts, fold_with,
    is_never_negative, is_non_null, is_well_defined, objects_avoid_null, possible_bits, stated_align,
    stated_range,
};
pub use values::floats::FloatClasses;
pub use values::liveness::{Liveness, Span, SpanEnd};
pub use values::relations::Relations;
pub use values::transfer;
pub use values::uses::{UseCounts, Uses};
pub use verify::{VerifyError, verify_function, verify_globals, verify_globals_from, verify_module};
