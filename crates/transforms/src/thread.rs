//! Jump threading: takes an edge past a test whose outcome that edge decides.
//!
//! A short block that branches on a phi of constants is copied for the edges that bring each outcome, and
//! the copy jumps straight to that outcome's destination. This is what dissolves the `Option`s, flags and
//! error codes that inlined functions return.
//!
//! A value that is copied has several definitions. So values that are used beyond such a block first move
//! into stack slots, and [promotion](crate::promote) puts them all back into SSA form at the end.
//!
//! Time: O(instructions), plus the promotion. Loop headers are left alone, so loops stay reducible.

use midge_analysis::{BlockOrder, is_non_null};
use midge_ir::{
    Access, Align, Block, CallKind, CastOp, EntitySet, Function, Int, Module, Op, PackedOption, Predicate,
    SecondaryMap, SlotKind, Type, Value, eval,
};
use smallvec::SmallVec;

use crate::{Changed, Context, edit, promote};

/// How many instructions that cost something may be copied for each outcome.
const COPY_BUDGET: usize = 6;
/// How many instructions of any kind a block may have.
const LONGEST: usize = 48;

/// Runs the pass.
pub fn run(function: &mut Function, context: &mut Context) -> Changed {
    let module = context.module;
    if !function.blocks().any(|block| is_short_test(function, block)) {
        return Changed::No;
    }
    let tests = find_tests(function, module, &context.analyses.order(function));
    if tests.is_empty() {
        return Changed::No;
    }
    demote_outgoing_values(function, module, &tests);
    let start = function.graph_version();
    for &test in &tests {
        thread(function, module, test);
    }
    let changed = Changed::when(function.graph_version() != start);
    edit::prune_unreachable(function, &mut context.analyses);
    promote::promote_slots(function, context);
    changed
}

fn decider(function: &Function, block: Block) -> Option<Value> {
    match *function.op(function.last_inst(block)?) {
        Op::Branch { condition: value } | Op::Switch { value, .. } => Some(value),
        _ => None,
    }
}

/// Whether `block` is a join that ends in a test of its own values, and is cheap to copy.
fn is_short_test(function: &Function, block: Block) -> bool {
    let cost = |inst| match *function.op(inst) {
        Op::Phi { .. } | Op::Lifetime { .. } | Op::Assume { .. } | Op::ExtractValue { .. } => Some(0),
        Op::Branch { .. } | Op::Switch { .. } => Some(0),
        Op::Cast { op: CastOp::Trunc | CastOp::ZExt | CastOp::PtrToInt | CastOp::IntToPtr, .. } => Some(0),
        Op::Load { .. } | Op::Store { .. } => Some(1),
        Op::Copy { .. } => Some(2),
        ref op => op.is_pure().then_some(1),
    };
    let fits_a_slot = |inst| {
        function.ty(inst).is_scalar() || function.ty(inst).is_aggregate() || function.ty(inst) == Type::VOID
    };
    function.incoming(block).len() > 1
        && function.has_phis(block)
        && decider(function, block).is_some_and(|decider| function.block_of(decider) == Some(block))
        && function.label(block).is_none()
        && function.insts(block).nth(LONGEST).is_none()
        && function.insts(block).all(fits_a_slot)
        && function.insts(block).map(cost).sum::<Option<usize>>().is_some_and(|cost| cost <= COPY_BUDGET)
}

/// The blocks worth threading, each after those that lead to it.
fn find_tests(function: &Function, module: &Module, order: &BlockOrder) -> Vec<Block> {
    let (mut tests, mut chosen) = (Vec::new(), EntitySet::<Block>::new());
    for &block in order.reverse_postorder().iter().filter(|&&block| is_short_test(function, block)) {
        if function.predecessors(block).any(|from| order.position(from) >= order.position(block)) {
            continue;
        }
        // The copies of an earlier test may bring constants that the test itself does not.
        let promising = |(at, from): (usize, Block)| {
            chosen.contains(from) || outcome(function, module, block, at).is_some()
        };
        if function.predecessors(block).enumerate().any(promising) {
            chosen.insert(block);
            tests.push(block);
        }
    }
    tests
}

/// What the test that ends `block` looks at, if its incoming edge number `at` decides that.
fn outcome(function: &Function, module: &Module, block: Block, at: usize) -> Option<Int> {
    if !matches!(
        function.op(function.terminator(function.incoming(block)[at].block)),
        Op::Jump | Op::Branch { .. } | Op::Switch { .. } | Op::Call { kind: CallKind::Invoke, .. }
    ) {
        return None;
    }
    Edge { function, module, block, at }.evaluate(decider(function, block)?, 4)
}

/// The incoming edge number `at` of `block`.
struct Edge<'a> {
    function: &'a Function,
    module: &'a Module,
    block: Block,
    at: usize,
}

impl Edge<'_> {
    /// What `value` stands for when control comes by this edge, if it is a phi of the block.
    fn translate(&self, value: Value) -> Value {
        let is_phi_here =
            self.function.op(value).is_phi() && self.function.block_of(value) == Some(self.block);
        if is_phi_here { self.function.sources(value)[self.at] } else { value }
    }

    /// The constant that `value` is when control comes by this edge, looking `depth` steps into the block.
    fn evaluate(&self, value: Value, depth: u32) -> Option<Int> {
        let function = self.function;
        let value = self.translate(value);
        if function.block_of(value) != Some(self.block) {
            return function.as_int(value).or_else(|| self.branched_on(value));
        }
        let operand = |operand| self.evaluate(operand, depth.checked_sub(1)?);
        match *function.op(value) {
            Op::Compare { predicate, lhs, rhs, .. }
                if predicate.is_equality() && matches!(function.op(rhs), Op::Zero) =>
            {
                let pointer = self.translate(lhs);
                let is_null = matches!(function.op(pointer), Op::Zero);
                (is_null || is_non_null(self.module, function, pointer, |_| false))
                    .then(|| Int::from_bool(is_null == (predicate == Predicate::Eq)))
            }
            Op::Compare { predicate, flags, lhs, rhs } => {
                eval::int_compare(predicate, flags, &operand(lhs)?, &operand(rhs)?).ok().map(Int::from_bool)
            }
            Op::Binary { op, flags, lhs, rhs } if !op.is_float() => {
                eval::int_binary(op, flags, &operand(lhs)?, &operand(rhs)?).ok()
            }
            Op::Cast { op: op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt), flags, value: from } => {
                eval::int_cast(op, flags, &operand(from)?, function.ty(value).int_width()?).ok()
            }
            Op::Select { condition, if_true, if_false, .. } => {
                operand(if operand(condition)?.is_one() { if_true } else { if_false })
            }
            _ => None,
        }
    }

    /// The truth of `value`, if this edge is one way out of a branch on it.
    fn branched_on(&self, value: Value) -> Option<Int> {
        let edge = self.function.incoming(self.block)[self.at];
        let branch = *self.function.op(self.function.terminator(edge.block));
        (branch == Op::Branch { condition: value }).then(|| Int::from_bool(edge.index == 0))
    }
}

/// Passes each value of the `tests` that is used in another block through a stack slot.
fn demote_outgoing_values(function: &mut Function, module: &Module, tests: &[Block]) {
    let mut homes = function.value_table::<PackedOption<Block>>();
    for &test in tests {
        function.insts(test).for_each(|inst| homes[inst] = test.into());
    }
    // A phi uses its source at the end of the predecessor.
    let mut uses = Vec::new();
    for inst in function.values() {
        let Some(block) = function.block_of(inst) else { continue };
        let is_outside = |value: Value, block: Block| homes[value].expand().is_some_and(|home| home != block);
        if function.op(inst).is_phi() {
            for (at, (&source, from)) in
                function.sources(inst).iter().zip(function.predecessors(block)).enumerate()
            {
                if is_outside(source, from) {
                    uses.push((inst, source, Some((at, from))));
                }
            }
        } else {
            function.for_each_operand(inst, |operand| {
                if is_outside(operand, block) {
                    uses.push((inst, operand, None));
                }
            });
        }
    }

    let (access, one) = (Access::plain(Align::BYTE), function.int(Type::I32, 1));
    let mut slots = SecondaryMap::<Value, PackedOption<Value>>::new();
    for (user, value, edge) in uses {
        let ty = function.ty(value);
        let address = slots[value].expand().unwrap_or_else(|| {
            let alloca = Op::Alloca { element: ty, count: one, align: Align::BYTE, kind: SlotKind::Plain };
            let address = function.create(alloca, Type::pointer(module.types.layout().stack_space));
            function.prepend(function.entry(), address);
            function.notes_mut(address).variable = function.notes(value).variable;
            function.insert_op(
                function.terminator(homes[value].unwrap()),
                Op::Store { address, value, access },
                Type::VOID,
            );
            slots[value] = address.into();
            address
        });
        let load = function.insert_op(
            edge.map_or(user, |(_, from)| function.terminator(from)),
            Op::Load { address, access },
            ty,
        );
        match edge {
            Some((at, _)) => function.sources_mut(user)[at] = load,
            None => function.map_operands(user, |_, operand| if operand == value { load } else { operand }),
        }
    }
}

/// Sends each edge that decides `test` to a copy of it that has only that outcome.
fn thread(function: &mut Function, module: &Module, test: Block) {
    let terminator = *function.op(function.terminator(test));
    let cases: rustc_hash::FxHashMap<Value, usize> = match terminator {
        Op::Switch { cases, .. } => function.list(cases).iter().copied().zip(1..).collect(),
        _ => [(function.bool(false), 1)].into_iter().collect(),
    };
    let mut copies = vec![None; function.outgoing(test).len()];
    for at in (0..function.incoming(test).len()).rev() {
        let Some(decided) = outcome(function, module, test, at) else { continue };
        let way = cases.get(&function.constant(decided)).copied().unwrap_or(0);
        let copy = *copies[way].get_or_insert_with(|| copy_for_edge(function, test, way));
        let sources: SmallVec<[Value; 8]> =
            function.phis(test).map(|phi| function.sources(phi)[at]).collect();
        let edge = function.incoming(test)[at];
        function.redirect_edge(edge.block, edge.index as usize, copy);
        let mut sources = sources.into_iter();
        function.edit_phis(copy, |function, phi| {
            function.push_source(phi, sources.next().expect("the copy has the same phis"))
        });
    }
    // Later tests may be decided by what is constant in a copy.
    for copy in copies.into_iter().flatten() {
        let edge = function.outgoing(copy)[0];
        if function.phis(edge.block).nth(LONGEST).is_none() {
            function.edit_phis(edge.block, |function, phi| {
                let source = function.sources(phi)[edge.index as usize];
                if function.block_of(source) == Some(copy)
                    && let Some(only) = crate::ssa::sole_source(function, source)
                {
                    function.sources_mut(phi)[edge.index as usize] = only;
                }
            });
        }
    }
}

/// A copy of `test` that nothing leads to yet, and that always leaves as its edge number `way` does.
fn copy_for_edge(function: &mut Function, test: Block, way: usize) -> Block {
    let copy = function.create_block();
    let mut twins: SmallVec<[(Value, Value); 16]> = SmallVec::new();
    let twin_of = |twins: &[(Value, Value)], value| {
        twins.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1)
    };
    let originals: SmallVec<[Value; 16]> = function.insts(test).collect();
    for inst in originals {
        let twin = function.copy(inst);
        match *function.op(inst) {
            Op::Phi { flags, .. } => {
                function.set_op(twin, Op::Phi { flags, sources: Default::default(), room: 0 })
            }
            op if op.is_terminator() => edit::change_op(function, twin, Op::Jump),
            _ => function.map_operands(twin, |_, operand| twin_of(&twins, operand)),
        }
        function.append(copy, twin);
        twins.push((inst, twin));
    }
    let edge = function.outgoing(test)[way];
    function.add_edge(copy, edge.block);
    function.set_loop_id(copy, function.loop_id(test));
    edit::copy_phi_sources(function, edge.block, edge.index as usize, |_, source| twin_of(&twins, source));
    copy
}
