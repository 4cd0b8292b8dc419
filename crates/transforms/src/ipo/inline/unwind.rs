//! Inlining through an invoke: whatever would have unwound out of the callee goes to the invoke's landing pad.
//!
//! Calls become invokes of that pad. The callee's own pads take on its clauses. A `resume` cannot jump to a
//! pad, so the pad is first split into the landing and a handler that both can reach:
//!
//! ```text
//!   invokes ─ landing ─ handler
//!           resumes ──────┘
//! ```
//!
//! Each of those edges adds an entry to each phi of the pad. If that would be too many, the invoke first gets a pad of
//! its own, which has none.

use midge_analysis::{CallEffects, intrinsic_name};
use midge_ir::{Block, CallKind, EntitySet, Flags, Function, Module, Op, Successor, Type, Value};
use smallvec::SmallVec;

use super::copy::BodyCopy;
use crate::budget::PhiBudget;
use crate::{edit, region};

/// The landing pads that have been split from their handlers.
#[derive(Default)]
pub(super) struct Unwinding {
    split: EntitySet<Block>,
    budget: PhiBudget,
}

impl Unwinding {
    /// Sends the exceptions of `copy` where those of `invoke` go.
    pub fn redirect(&mut self, caller: &mut Function, module: &Module, invoke: Value, copy: &BodyCopy) {
        let block = caller.block_of(invoke).expect("the invoke is in a block");
        let (shared, edges) = (caller.outgoing(block)[1].block, copy.calls.len() + copy.resumes.len());
        let phis = caller.phis(shared).count();
        let fits_a_phi = region::fits_a_phi(caller, caller.first_non_phi(shared));
        if edges > 2 && phis > 2 && fits_a_phi && !self.budget.try_spend(caller, edges * phis) {
            self.give_own_pad(caller, block);
        }
        if !copy.resumes.is_empty() {
            self.split_pad_of(caller, block);
        }
        let edge = caller.outgoing(block)[1];
        let (pad, position) = (edge.block, edge.index as usize);
        let landing = caller.first_non_phi(pad);

        copy.landing_pads.iter().for_each(|&inner| add_clauses(caller, inner, landing));
        for &resume in &copy.resumes {
            let (Op::Resume { value: exception }, Some(from)) = (*caller.op(resume), caller.block_of(resume))
            else {
                continue;
            };
            caller.set_op(resume, Op::Jump);
            lead_to_handler(caller, from, exception, edge);
        }
        // From the last call back, so that each instruction moves to a new block once.
        for &(call, _) in copy.calls.iter().rev() {
            let Op::Call { kind, callee, signature, .. } = *caller.op(call) else { continue };
            if matches!(kind, CallKind::Invoke | CallKind::Branch)
                || !CallEffects::of(module, caller, callee, signature).may_throw()
                || intrinsic_name(module, caller, callee).is_some()
            {
                continue;
            }
            let (from, next) = (
                caller.block_of(call).expect("a copied call is in a block"),
                caller.next_inst(call).expect("a call is followed by a terminator"),
            );
            let rest = caller.split_block(next);
            edit::set_call_kind(caller, call, CallKind::Invoke);
            caller.add_edge(from, rest);
            caller.add_edge(from, pad);
            edit::copy_phi_sources(caller, pad, position, |_, source| source);
        }
    }

    /// Splits the pad of the invoke that ends `block`, unless that has been done.
    fn split_pad_of(&mut self, function: &mut Function, block: Block) {
        let pad = function.outgoing(block)[1].block;
        if !self.split.contains(pad) {
            self.split.insert(split_pad(function, pad));
        }
    }

    /// Makes the invoke that ends `block` unwind to a new pad without phis, which goes on to the old handler.
    fn give_own_pad(&mut self, function: &mut Function, block: Block) {
        self.split_pad_of(function, block);
        let (edge, pad) = (function.outgoing(block)[1], function.create_block());
        let landing = function.copy(function.first_non_phi(edge.block));
        function.append(pad, landing);
        function.append_op(pad, Op::Jump, Type::VOID);
        lead_to_handler(function, pad, landing, edge);
        function.redirect_edge(block, 1, pad);
    }
}

/// Adds an edge from `from` to the handler behind a split pad, as if `exception` had come to the pad by `edge`.
fn lead_to_handler(function: &mut Function, from: Block, exception: Value, edge: Successor) {
    let (landing, handler) = (function.first_non_phi(edge.block), function.outgoing(edge.block)[0]);
    function.add_edge(from, handler.block);
    edit::copy_phi_sources(function, handler.block, handler.index as usize, |function, source| {
        if source == landing { exception } else { function.sources(source)[edge.index as usize] }
    });
}

/// Moves the landing of `pad` to a new block, and returns that. The old phis and landing pad keep their ids, as
/// phis of the handler, so their uses need no change.
fn split_pad(function: &mut Function, pad: Block) -> Block {
    let landing = function.create_block();
    function.move_predecessors(pad, landing);
    let arriving: SmallVec<[Value; 8]> = function.phis(pad).chain([function.first_non_phi(pad)]).collect();
    for value in arriving {
        let twin = function.copy(value);
        function.append(landing, twin);
        edit::change_op(
            function,
            value,
            Op::Phi { flags: Flags::empty(), sources: Default::default(), room: 0 },
        );
        function.push_source(value, twin);
    }
    function.append_jump(landing, pad);
    landing
}

/// How many clauses the pad of `call` has, if it has one. Each pad in a copy of the callee takes them all on.
pub(super) fn clauses(function: &Function, call: Value) -> usize {
    let (Op::Call { kind: CallKind::Invoke, .. }, Some(block)) = (function.op(call), function.block_of(call))
    else {
        return 0;
    };
    match function.op(function.first_non_phi(function.outgoing(block)[1].block)) {
        Op::LandingPad { clauses, .. } => clauses.len(),
        _ => 0,
    }
}

/// Makes the landing pad `inner` stop for whatever `outer` does.
fn add_clauses(function: &mut Function, inner: Value, outer: Value) {
    let (Op::LandingPad { cleanup, clauses }, Op::LandingPad { cleanup: outer_cleanup, clauses: more }) =
        (*function.op(inner), *function.op(outer))
    else {
        return;
    };
    let own = function.list(clauses);
    let new = function.list(more).iter().filter(|clause| !own.contains(clause));
    let all: SmallVec<[Value; 4]> = own.iter().chain(new).copied().collect();
    let clauses = function.create_list(&all);
    function.set_op(inner, Op::LandingPad { cleanup: cleanup || outer_cleanup, clauses });
}
