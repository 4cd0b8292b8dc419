//! Hoisting and sinking of what the arms of a conditional have in common.
//!
//! An instruction that all the ways from a branch or switch start with moves above it. One that all the ways into a
//! join end with moves into the join, with a phi if one operand differs. Arms that this empties become selects.
//!
//! Time: O(instructions), since only the first few of an arm are compared. Preserves the control-flow graph.

use midge_analysis::{Object, Place, UseCounts, intrinsic_name, is_speculatable};
use midge_ir::{Attribute, Block, Function, Module, Op, Signedness, Type, Value};
use smallvec::SmallVec;

use super::{Operands, may_be_shared, operands, shape, unify};
use crate::expand::Expander;
use crate::{Changed, Context, edit, require};

/// How many instructions that stay may be passed in each arm, in search of some to hoist.
const WINDOW: usize = 4;
/// The most arms that are compared, and the most phis in a join that is sunk into.
const MOST_ARMS: usize = 16;
const MOST_PHIS: usize = 16;

type Arms = SmallVec<[Value; 4]>;

/// Hoists and sinks what the arms of each conditional have in common.
pub fn merge_arms(function: &mut Function, context: &mut Context) -> Changed {
    if function.block_bound() < 3 {
        return Changed::No;
    }
    let (module, order) = (context.module, context.analyses.order(function));
    for &block in order.reverse_postorder() {
        // What a loop shares with its exit is better left in its body, where the loop passes expect it.
        if matches!(function.op(function.terminator(block)), Op::Branch { .. } | Op::Switch { .. })
            && !order.is_header(function, block)
        {
            hoist(function, module, block);
        }
    }
    let mut sinker = Sinker { module, uses: None };
    for &join in order.reverse_postorder() {
        let is_dispatch = is_dispatch(function, join);
        let is_arm = |from| {
            matches!(function.op(function.terminator(from)), Op::Jump)
                && (is_dispatch || !order.is_retreating(from, join))
        };
        let most = if is_dispatch { usize::MAX } else { MOST_ARMS };
        if (2..=most).contains(&function.incoming(join).len()) && function.predecessors(join).all(is_arm) {
            while sinker.sink_last(function, join).is_some() {}
        }
    }
    edit::sweep(function)
}

/// Whether `block` is the shared computed goto of an interpreter. Sinking each handler's fetch of the next opcode into it
/// leaves fewer values live across the jump. The back end's tail duplication copies the block to its predecessors again.
fn is_dispatch(function: &Function, block: Block) -> bool {
    matches!(function.op(function.terminator(block)), Op::IndirectJump { .. })
}

/// What an instruction would have to move past, to come first in its arm.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Nothing,
    Reads,
    Effects,
}

impl Obstacle {
    fn of(function: &Function, inst: Value) -> Self {
        match *function.op(inst) {
            _ if is_speculatable(function, inst) => Self::Nothing,
            Op::Load { access, .. } if access.is_plain() => Self::Reads,
            _ => Self::Effects,
        }
    }

    fn lets_pass(self, function: &Function, inst: Value) -> bool {
        matches!(
            (self, Self::of(function, inst)),
            (Self::Nothing, _) | (_, Self::Nothing) | (Self::Reads, Self::Reads)
        )
    }
}

/// The first few instructions of `arm` that could come first in it, if their operands allowed.
fn leaders(function: &Function, arm: Block) -> Arms {
    let (mut leaders, mut obstacle) = (Arms::new(), Obstacle::Nothing);
    for inst in function.insts(arm).take(WINDOW).filter(|&inst| !function.op(inst).is_terminator()) {
        if obstacle.lets_pass(function, inst) {
            leaders.push(inst);
        }
        obstacle = obstacle.max(Obstacle::of(function, inst));
    }
    leaders
}

/// Hoists from the arms below `block`.
fn hoist(function: &mut Function, module: &Module, block: Block) -> Option<()> {
    let (end, edges) = (function.terminator(block), function.outgoing(block));
    require(edges.len() <= MOST_ARMS)?;
    let case = |index: usize| match *function.op(end) {
        Op::Switch { cases, .. } => function.as_u64(function.list(cases)[index.checked_sub(1)?]),
        _ => None,
    };
    let live = edges.iter().enumerate().filter(|(_, edge)| !edit::is_dead_end(function, edge.block));
    let arms: SmallVec<[(Block, Option<u64>); 4]> =
        live.map(|(index, edge)| (edge.block, case(index))).collect();
    require(
        arms.len() > 1
            && arms.iter().all(|&(arm, _)| function.incoming(arm).len() == 1 && !function.has_phis(arm)),
    )?;
    loop {
        let twins = |(kept, way): (Value, Way)| {
            let own = way.pattern(function, kept, arms[0].1)?;
            let twin = |&(arm, case): &(Block, _)| {
                leaders(function, arm).into_iter().find(|&other| {
                    std::mem::discriminant(function.op(kept)) == std::mem::discriminant(function.op(other))
                        && shape(function, kept) == shape(function, other)
                        && way.pattern(function, other, case).as_ref() == Some(&own)
                })
            };
            let others: Arms = arms[1..].iter().map(twin).collect::<Option<_>>()?;
            may_be_shared(function, module, kept).then_some((kept, way, others))
        };
        let mut candidates = leaders(function, arms[0].0)
            .into_iter()
            .flat_map(|kept| [(kept, Way::Same), (kept, Way::OwnCase)]);
        let (kept, way, others) = candidates.find_map(twins)?;
        if let (Way::OwnCase, Op::Switch { value, .. }) = (way, *function.op(end)) {
            let ty = function.ty(operands(function, kept)[1]);
            let subject = Expander::new(function, module, end).resize(value, Signedness::Unsigned, ty);
            let mut positions = 0..;
            function.map_operands(kept, |_, old| if positions.next() == Some(1) { subject } else { old });
        }
        function.move_before(end, kept);
        for other in others {
            unify(function, module, kept, other);
            function.replace(other, kept);
        }
    }
}

/// How the instructions of several arms are alike.
#[derive(Clone, Copy)]
enum Way {
    /// They have the same operands, which are therefore defined above the arms.
    Same,
    /// Each compares with the constant of its own case, or stores that, so the switch's operand can stand for them all.
    OwnCase,
}

impl Way {
    /// The operands of `inst` that its twins must share, in the arm for `case`.
    fn pattern(self, function: &Function, inst: Value, case: Option<u64>) -> Option<(Operands, Type)> {
        match (self, *function.op(inst)) {
            (Self::Same, _) => Some((operands(function, inst), Type::VOID)),
            (
                _,
                Op::Compare { lhs: other, rhs: constant, .. }
                | Op::Store { address: other, value: constant, .. },
            ) => (function.as_u64(constant) == Some(case?))
                .then(|| ([function.resolve(other)][..].into(), function.ty(constant))),
            _ => None,
        }
    }
}

struct Sinker<'a> {
    module: &'a Module,
    /// For each instruction, at least its number of uses. They are counted when first wanted.
    uses: Option<UseCounts>,
}

impl Sinker<'_> {
    /// Moves the last instruction of each way into `join` there, if they are alike.
    fn sink_last(&mut self, function: &mut Function, join: Block) -> Option<()> {
        let last = |from| function.previous_inst(function.terminator(from));
        let insts: Arms = function.predecessors(join).map(last).collect::<Option<_>>()?;
        let (kept, own) = (insts[0], shape(function, insts[0]));
        let are_alike = insts[1..].iter().all(|&other| shape(function, other) == own);
        if !are_alike || !may_be_shared(function, self.module, kept) || function.op(kept).is_pad() {
            return None;
        }
        let varying = self.varying_operand(function, join, &insts)?;
        require(function.phis(join).nth(MOST_PHIS).is_none())?;
        let result = gathering_phi(function, join, &insts);
        if function.ty(kept) != Type::VOID {
            let uses = self.uses.get_or_insert_with(|| UseCounts::new(function));
            require(insts.iter().all(|&inst| uses[inst] == u32::from(result.is_some())))?;
            uses[kept] = result.map_or(0, |phi| uses[phi]);
        }

        if let Some((position, sources)) = varying {
            let phi = self.gather(function, join, &sources);
            let mut positions = 0..;
            function.map_operands(kept, |_, old| if positions.next() == Some(position) { phi } else { old });
        }
        function.move_before(function.first_non_phi(join), kept);
        function.move_records(function.next_inst(kept)?, kept);
        for &other in &insts[1..] {
            unify(function, self.module, kept, other);
            function.remove(other);
        }
        result.into_iter().for_each(|phi| function.replace(phi, kept));
        Some(())
    }

    /// A phi of `join` with these `sources`, reused or new. In the use counts, it takes over one use of each source.
    fn gather(&mut self, function: &mut Function, join: Block, sources: &[Value]) -> Value {
        if let Some(phi) = gathering_phi(function, join, sources) {
            let uses = self.uses.get_or_insert_with(|| UseCounts::new(function));
            sources.iter().for_each(|&source| uses[source] -= 1);
            uses[phi] += 1;
            return phi;
        }
        let phi = function.create_phi(join, function.ty(sources[0]));
        sources.iter().for_each(|&source| function.push_source(phi, source));
        self.uses.iter_mut().for_each(|uses| uses[phi] = 1);
        phi
    }

    /// The position and values of the operand in which `insts` differ, or `Some(None)` if they do not differ. `None`
    /// means that a phi cannot make up for their differences, or would cost more than it saves.
    fn varying_operand(
        &self,
        function: &Function,
        join: Block,
        insts: &[Value],
    ) -> Option<Option<(usize, Arms)>> {
        let rows: SmallVec<[_; 4]> = insts.iter().map(|&inst| operands(function, inst)).collect();
        require(rows.iter().all(|row| row.len() == rows[0].len()))?;
        let mut differing = (0..rows[0].len()).filter(|&at| rows.iter().any(|row| row[at] != rows[0][at]));
        let Some(position) = differing.next() else { return Some(None) };
        let sources: Arms = rows.iter().map(|row| row[position]).collect();
        let ty = function.ty(sources[0]);
        let is_constant = |&source: &Value| function.op(source).is_constant();
        // A slot that a phi may point to is lost to alias analysis, and a constant is often an immediate.
        let is_slot = |&source: &Value| matches!(function.op(source), Op::Alloca { .. });
        let may_vary = match *function.op(insts[0]) {
            Op::Store { .. } => position == 1,
            Op::Load { .. } if is_dispatch(function, join) => true,
            // A choice between two fields, as in a search of a tree, can then do without a branch.
            Op::Load { .. } => matches!(sources[..], [a, b] if are_fields_of_one(function, a, b)),
            Op::Call { callee, .. } => {
                position > 0 && intrinsic_name(self.module, function, callee).is_none()
            }
            Op::Binary { .. } | Op::Cast { .. } | Op::Address { .. } => !sources.iter().any(is_constant),
            _ => false,
        };
        let fits_a_phi = ty.is_scalar() && sources.iter().all(|&source| function.ty(source) == ty);
        let is_ordinary =
            !sources.iter().any(|source| is_slot(source) || is_swift_error(function, self.module, *source));
        (may_vary && fits_a_phi && is_ordinary && differing.next().is_none())
            .then_some(Some((position, sources)))
    }
}

/// The phi of `join` that has just these `sources`.
fn gathering_phi(function: &Function, join: Block, sources: &[Value]) -> Option<Value> {
    let resolved = |phi| function.sources(phi).iter().map(|&source| function.resolve(source));
    function.phis(join).find(|&phi| resolved(phi).eq(sources.iter().copied()))
}

/// Whether two addresses are at constant offsets from one pointer that a load or a phi gives.
fn are_fields_of_one(function: &Function, a: Value, b: Value) -> bool {
    let [a, b] = [a, b].map(|address| Place::of(function, address));
    let is_node = |start| matches!(function.op(start), Op::Load { .. } | Op::Phi { .. });
    (a.start, a.index) == (b.start, b.index) && matches!(a.start, Object::Value(start) if is_node(start))
}

/// Whether `value` is a `swifterror` parameter, which no phi may take.
fn is_swift_error(function: &Function, module: &Module, value: Value) -> bool {
    matches!(*function.op(value), Op::Param(index)
        if module.param_attributes(function.signature, index as usize).has(Attribute::SwiftError))
}
