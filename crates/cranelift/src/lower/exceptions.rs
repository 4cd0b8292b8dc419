//! Exceptions: `invoke`, landing pads and `resume`.
//!
//! A block with a landing pad has two more parameters, for the exception and the selector that the personality
//! function gives it. In a function that [allocates](super::frame), every exception on its way out stops to free that
//! memory.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, types};
use midge_ir::{Attribute, Block, Constant, ConstantKind, Global, Op, SecondaryMap, Type, Value};
use smallvec::smallvec;

use super::call::Exit;
use super::{Lowering, Parts};
use crate::chunk::Symbol;
use crate::error::{Refusal, refuse};
use crate::unwind::{Clause, Handlers};

/// The types of what a landing pad is given.
pub(super) const PAYLOAD: [ir::Type; 2] = [types::I64; 2];

/// The personality function of C, which only runs cleanups.
const PLAIN_PERSONALITY: &str = "__gcc_personality_v0";

#[derive(Default)]
pub(super) struct Exceptions {
    handlers: Handlers,
    /// The action of each landing pad that has been met, since many invokes may share one with many clauses.
    actions: SecondaryMap<Block, Option<u32>>,
    is_any_handled: bool,
    /// The block that frees the function's memory and goes on unwinding, once something leads to it.
    last_cleanup: Option<ir::Block>,
}

/// The descriptor of the type that `constant` stands for, or `None` for every type.
fn caught_type(constant: &Constant) -> Result<Option<Global>, Refusal> {
    match constant.kind {
        ConstantKind::Global { global, offset: 0 } => Ok(Some(global)),
        ConstantKind::Zero => Ok(None),
        _ => refuse("catching a type that is not a global"),
    }
}

impl Lowering<'_> {
    pub(super) fn has_landing_pad(&self, block: Block) -> bool {
        matches!(self.function.op(self.function.first_non_phi(block)), Op::LandingPad { .. })
    }

    fn constant_operand(&self, value: Value) -> Result<Constant, Refusal> {
        self.function.as_constant(value).map_or_else(|| refuse("catching a type that is not a constant"), Ok)
    }

    /// The clauses of the landing pad `inst`, as the input has them.
    fn clauses(&self, inst: Value) -> Result<Vec<Clause>, Refusal> {
        let Op::LandingPad { cleanup, clauses } = *self.function.op(inst) else { return refuse("a funclet") };
        let clauses = self.function.list(clauses).iter().map(|&clause| {
            let clause = self.constant_operand(clause)?;
            if !clause.ty.is_aggregate() {
                return caught_type(&clause).map(Clause::Catch);
            }
            let members = (0..).map_while(|index| clause.member(&self.module.types, index));
            members.map(|member| caught_type(&member)).collect::<Result<_, _>>().map(Clause::Filter)
        });
        clauses.chain(cleanup.then_some(Ok(Clause::Cleanup))).collect()
    }

    /// Whether an exception that none of `clauses` wants must still stop, for the sake of the function's memory.
    fn needs_added_cleanup(&self, clauses: &[Clause]) -> bool {
        let stops_all = |clause: &Clause| match clause {
            Clause::Catch(ty) => ty.is_none(),
            Clause::Filter(types) => types.is_empty(),
            Clause::Cleanup => true,
        };
        self.frame.allocates() && !clauses.iter().any(stops_all)
    }

    /// How the `invoke` that ends the current block is left by an exception.
    pub(super) fn exit_to_landing_pad(&mut self) -> Result<Exit, Refusal> {
        let destination = self.function.outgoing(self.block)[1].block;
        let action = self.action_of(destination)?;
        // The sources of the destination's phis are made in a block of their own, off the usual path.
        let (pad, position) = (self.next_block(), self.cursor.position());
        let payload = self.add_payload(pad);
        self.cursor.goto_bottom(pad);
        self.follow_edge(1, &payload);
        self.cursor.set_position(position);
        Ok(self.exit_to(pad, action))
    }

    /// The action that tries the clauses of the landing pad in `block`.
    fn action_of(&mut self, block: Block) -> Result<u32, Refusal> {
        if let Some(action) = self.exceptions.actions[block] {
            return Ok(action);
        }
        let mut clauses = self.clauses(self.function.first_non_phi(block))?;
        if self.needs_added_cleanup(&clauses) {
            clauses.push(Clause::Cleanup);
        }
        Ok(*self.exceptions.actions[block].insert(self.exceptions.handlers.action(clauses)))
    }

    /// How a plain call that may throw is left.
    pub(super) fn exit_of_throwing_call(&mut self) -> Exit {
        let may_throw = !self.module.function_attributes(self.function.signature).has(Attribute::NoUnwind);
        if !(may_throw && self.frame.allocates()) {
            return Exit::Return;
        }
        let pad = self.last_cleanup();
        let action = self.exceptions.handlers.action(vec![Clause::Cleanup]);
        self.exit_to(pad, action)
    }

    fn exit_to(&mut self, pad: ir::Block, action: u32) -> Exit {
        self.exceptions.is_any_handled = true;
        Exit::Unwind { pad, action }
    }

    /// Gives `exit` an edge that is never taken, for a call that has become plain instructions.
    pub(super) fn keep_reachable(&mut self, exit: Exit) {
        if let Exit::Unwind { pad, .. } = exit {
            let (zero, rest) = (self.int(types::I64, 0), self.next_block());
            self.ins().brif(zero, pad, &[BlockArg::Value(zero); 2], rest, &[]);
            self.cursor.goto_bottom(rest);
        }
    }

    fn add_payload(&mut self, pad: ir::Block) -> [ir::Value; 2] {
        self.cursor.func.layout.set_cold(pad);
        PAYLOAD.map(|ty| self.cursor.func.dfg.append_block_param(pad, ty))
    }

    fn last_cleanup(&mut self) -> ir::Block {
        self.exceptions.last_cleanup.unwrap_or_else(|| {
            let block = self.cursor.func.dfg.make_block();
            self.cursor.func.layout.append_block(block);
            self.add_payload(block);
            *self.exceptions.last_cleanup.insert(block)
        })
    }

    fn check_payload(&self, ty: Type) -> Result<(), Refusal> {
        let member = |index| self.module.types.member(ty, index).map(|(member, _)| member);
        match [0, 1, 2].map(member) {
            [Some(Type::POINTER), Some(Type::I32), None] => Ok(()),
            _ => refuse("an exception that is not `{ ptr, i32 }`"),
        }
    }

    pub(super) fn landing_pad(&mut self, inst: Value) -> Result<Parts, Refusal> {
        self.check_payload(self.function.ty(inst))?;
        let params = self.cursor.func.dfg.block_params(self.start_of(self.block));
        let &payload @ [exception, selector] = params.last_chunk().expect("the block has a payload");
        let selector = self.resize(types::I32, selector);
        if self.needs_added_cleanup(&self.clauses(inst)?) {
            let (caught, cleanup) = (self.next_block(), self.last_cleanup());
            self.ins().brif(selector, caught, &[], cleanup, &payload.map(BlockArg::Value));
            self.cursor.goto_bottom(caught);
        }
        Ok(smallvec![exception, selector])
    }

    /// `llvm.eh.typeid.for`.
    pub(super) fn selector_of(&mut self, ty: Value) -> Option<ir::Value> {
        let ty = caught_type(&self.function.as_constant(ty)?).ok()?;
        let selector = self.exceptions.handlers.selector(ty);
        Some(self.int(types::I32, selector.into()))
    }

    pub(super) fn resume(&mut self, value: Value) -> Result<(), Refusal> {
        self.check_payload(self.function.ty(value))?;
        let exception = self.get(value);
        self.go_on_unwinding(exception);
        Ok(())
    }

    fn go_on_unwinding(&mut self, exception: ir::Value) {
        self.free_allocations();
        self.call_for_good("_Unwind_Resume", &[(Type::POINTER, exception)]);
    }

    /// Ends the function's body, and gives its personality function and handlers if it needs any.
    pub(super) fn finish_handlers(&mut self) -> Result<Option<(Symbol, Handlers)>, Refusal> {
        if let Some(block) = self.exceptions.last_cleanup {
            self.cursor.goto_bottom(block);
            self.go_on_unwinding(self.cursor.func.dfg.block_params(block)[0]);
        }
        let personality = match self.function.personality.as_ref().map(|constant| &constant.kind) {
            _ if !self.exceptions.is_any_handled => return Ok(None),
            None => Symbol::Library(PLAIN_PERSONALITY.into()),
            Some(&ConstantKind::Global { global, offset: 0 }) => Symbol::Global(global),
            Some(_) => return refuse("a personality that is not a function"),
        };
        Ok(Some((personality, std::mem::take(&mut self.exceptions.handlers))))
    }
}
