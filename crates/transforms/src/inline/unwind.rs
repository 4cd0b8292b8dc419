//! Inlining through an invoke: whatever would have unwound out of the callee goes to the invoke's landing pad.
//!
//! Calls become invokes of that pad. The callee's own pads take on its clauses. A `resume` cannot jump to a
//! pad, so the pad is first split into the landing and a handler that both can reach:
//!
//! ```text
//!   invokes ─ landing ─ handler
//!           resumes ──────┘
//! ```

use midge_analysis::{CallEffects, intrinsic_name};
use midge_ir::{Block, CallKind, EntitySet, Flags, Function, Module, Op, Value};
use smallvec::SmallVec;

use super::copy::BodyCopy;
use crate::edit;

/// The landings that have been split from their handlers.
#[derive(Default)]
pub(super) struct Unwinding {
    split: EntitySet<Block>,
}

impl Unwinding {
    /// Sends the exceptions of `copy` where those of `invoke` go.
    pub fn redirect(&mut self, caller: &mut Function, module: &Module, invoke: Value, copy: &BodyCopy) {
        let block = caller.block_of(invoke).expect("the invoke is in a block");
        let pad = caller.outgoing(block)[1].block;
        if !copy.resumes.is_empty() && !self.split.contains(pad) {
            self.split.insert(split_pad(caller, pad));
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
            let handler = caller.outgoing(pad)[0];
            caller.set_op(resume, Op::Jump);
            caller.add_edge(from, handler.block);
            edit::copy_phi_sources(caller, handler.block, handler.index as usize, |caller, source| {
                if source == landing { exception } else { caller.sources(source)[position] }
            });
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
