//! What callers need to know of a finished function, worked out once.

use midge_analysis::prover::Contract;
use midge_analysis::{
    Analyses, CallEffects, HeapCall, Object, Passed, SizeQuery, cold_blocks, fixed_slot_size, intrinsic_name,
};
use midge_ir::{
    Attribute, AttributesId, Block, CallKind, Clause, EntitySet, Function, Module, Op, PointeeRole, SlotKind,
    Value,
};
use smallvec::SmallVec;

use super::annotate::Inferred;
use super::attributes;
use super::estimate::ParamUses;
use super::fast_path::FastPath;
use super::legality::Copyable;
use super::memo::Memo;
use super::scopes::Relation;

use crate::Context;

/// The intrinsics that refer to the frame of the function that calls them.
const FRAME_INTRINSICS: [&str; 6] =
    ["va_start", "localescape", "icall.branch.funnel", "coro.", "experimental.deoptimize", "gcroot"];

/// The most blocks in a loop that is checked for a second entry block by block.
const SHORT_LOOP: u32 = 16;

/// The facts about a function by which calls to it are inlined or refined.
#[derive(Clone, PartialEq, Debug)]
pub struct Summary {
    /// The number of its instructions.
    pub size: usize,
    /// What the policy says that a copy costs.
    pub cost: u32,
    /// Whether its body means the same inside another function.
    pub(crate) copyable: Copyable,
    /// Whether it can return.
    pub returns: bool,
    /// Whether it allocates stack space other than on entry.
    pub(crate) grows_stack: bool,
    /// Whether it calls itself.
    pub is_recursive: bool,
    /// Whether it calls nothing but intrinsics.
    pub is_leaf: bool,
    /// Whether it allocates on the heap.
    pub(super) allocates: bool,
    /// What the prover found of its result and its parameters.
    pub contract: Contract,
    /// What its calls pass, which they may do differently under other target features.
    pub(super) passed: Passed,
    /// Whether any of its instructions gives a floating-point number.
    pub(super) uses_floats: bool,
    /// The parameters whose object size it asks for, as fortified calls do.
    pub(super) measured_params: SmallVec<[u32; 2]>,
    pub(super) landing_pads: usize,
    /// Whether some loop can be entered at two places.
    pub(super) is_irreducible: bool,
    pub(super) throw_blocks: EntitySet<Block>,
    pub(super) param_uses: Memo<ParamUses>,
    pub(super) noalias_accesses: Memo<Vec<Relation>>,
    pub(super) fast_path: Memo<Option<FastPath>>,
    pub(super) inferred: Inferred,
}

impl Summary {
    /// Summarises `function`, which is [compacted](crate::edit::compact) as a [`Callee`](super::Callee) must be.
    pub fn new(function: &Function, context: &mut Context) -> Self {
        let (module, policy) = (context.module, context.policy);
        let is_irreducible = is_irreducible(function, &mut context.analyses);
        let throw_blocks = match function.block_bound() {
            1 => EntitySet::new(),
            _ => cold_blocks(function, &context.analyses.order(function)),
        };
        let mut summary = Self {
            size: 0,
            cost: policy.cost(module, function, &throw_blocks),
            copyable: match has_copyable_signature(function, module)
                && function.blocks().all(|block| function.label(block).is_none())
            {
                true if module.function_attributes(function.signature).has(Attribute::ReturnsTwice) => {
                    Copyable::OnDemand
                }
                true => Copyable::Always,
                false => Copyable::Never,
            },
            returns: false,
            grows_stack: false,
            is_recursive: false,
            is_leaf: true,
            allocates: false,
            contract: std::mem::take(&mut context.contracts.of(function).own),
            passed: Passed::Integers,
            uses_floats: false,
            measured_params: SmallVec::new(),
            landing_pads: 0,
            is_irreducible,
            throw_blocks,
            param_uses: Memo::default(),
            noalias_accesses: Memo::default(),
            fast_path: Memo::default(),
            inferred: Inferred::default(),
        };
        function.instructions().for_each(|inst| summary.count(function, module, inst));
        summary
    }

    /// Forgets what has been worked out on demand, for when the body or the module may have changed.
    pub fn forget_memos(&mut self) {
        (self.param_uses, self.noalias_accesses, self.fast_path, self.inferred) = Default::default();
    }

    /// Whether `block` is on an error path.
    pub fn leads_only_to_throw(&self, block: Block) -> bool {
        self.throw_blocks.contains(block)
    }

    fn count(&mut self, function: &Function, module: &Module, inst: Value) {
        self.size += 1;
        self.uses_floats |= module.types.lane(function.ty(inst)).is_float();
        match *function.op(inst) {
            Op::Return { .. } => self.returns = true,
            Op::LandingPad { .. } => self.landing_pads += 1,
            Op::Alloca { kind: SlotKind::Plain, .. } => {
                self.grows_stack |= fixed_slot_size(function, module, inst).is_none()
            }
            Op::Alloca { .. } | Op::Funclet { .. } | Op::IndirectJump { .. } => {
                self.copyable = Copyable::Never
            }
            Op::Call { kind, callee, operands, signature, .. } => {
                let flags = CallEffects::of(module, function, callee, signature).flags;
                let intrinsic = intrinsic_name(module, function, callee);
                let names_frame =
                    |name: &[u8]| FRAME_INTRINSICS.iter().any(|frame| name.starts_with(frame.as_bytes()));
                // The caller of a function that returns twice is prepared for a copy that does.
                let exposes_setjmp = flags.has(Attribute::ReturnsTwice)
                    && !module.function_attributes(function.signature).has(Attribute::ReturnsTwice);
                let forwards_arguments =
                    kind == CallKind::MustTail && module.function_type(function.signature).variadic;
                if exposes_setjmp || forwards_arguments || intrinsic.is_some_and(names_frame) {
                    self.copyable = Copyable::Never;
                } else if matches!(kind, CallKind::MustTail | CallKind::Branch)
                    || flags.has(Attribute::NoDuplicate)
                {
                    self.copyable = self.copyable.min(Copyable::OnDemand);
                }
                self.is_recursive |= function.as_global(callee) == Some(function.global());
                if let Some(query) = intrinsic.and_then(|_| SizeQuery::of(module, function, inst))
                    && let Object::Value(object) = Object::of(function, query.pointer)
                    && let Op::Param(index) = *function.op(object)
                    && !self.measured_params.contains(&index)
                {
                    self.measured_params.push(index);
                }
                self.is_leaf &= intrinsic.is_some();
                self.allocates |=
                    function.ty(inst).is_pointer() && HeapCall::of(module, function, inst).is_some();
                if intrinsic.is_none() && !matches!(function.op(callee), Op::Constant(_)) {
                    let values = function.list(operands).iter().chain([&inst]);
                    self.passed = values
                        .map(|&value| Passed::of(&module.types, function.ty(value)))
                        .fold(self.passed, Passed::max);
                }
            }
            _ => {}
        }
    }
}

fn has_copyable_signature(function: &Function, module: &Module) -> bool {
    let attributes = module.function_attributes(function.signature);
    let is_ordinary = |&param: &AttributesId| {
        let attributes = &module.attributes[param];
        !attributes.has(Attribute::SwiftError)
            && match attributes.pointee {
                Some((PointeeRole::InAlloca | PointeeRole::Preallocated, _)) => false,
                Some((PointeeRole::ByValue, ty)) => {
                    module.types.size(ty).is_some() && module.types.layout().stack_space == 0
                }
                _ => true,
            }
    };
    !attributes::block_inlining(attributes)
        && !module.globals[function.global()]
            .clauses
            .iter()
            .any(|clause| matches!(clause, Clause::Collector(_)))
        && module.signatures[function.signature].params.iter().all(is_ordinary)
}

fn is_irreducible(function: &Function, analyses: &mut Analyses) -> bool {
    let edges = function.blocks().flat_map(|from| function.successors(from).map(move |to| (from, to)));
    // A header dominates a latch if nothing enters the blocks between them. That mostly saves finding the dominators.
    edges.filter(|&(from, to)| to <= from).any(|(from, to)| {
        let between = (to.as_u32() + 1..=from.as_u32()).map(Block::from_u32);
        let is_closed = from.as_u32() - to.as_u32() <= SHORT_LOOP
            && between
                .flat_map(|block| function.predecessors(block))
                .all(|other| to <= other && other <= from);
        !is_closed && !analyses.dominators(function).dominates(to, from)
    })
}
