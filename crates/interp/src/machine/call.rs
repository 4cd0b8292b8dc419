//! Calls and returns.

use std::iter::zip;

use midge_ir::{
    Align, Attribute, CallKind, ConstantKind, Function, Global, Op, Overlap, PointeeRole, Type, Value,
};

use super::{Contract, Frame, Guarantees, Machine};
use crate::compute::promised;
use crate::error::{Ending, Problem, Result, Stop, fail, stop, undefined, unsupported};
use crate::library::Call;
use crate::memory::{Byte, Kind};
use crate::refinement::{Callee, Side};
use crate::value::{Datum, Quality, Scalar};

/// What a register counts as against the limit on memory, in bytes.
const REGISTER_COST: u64 = 4;

impl<'a> Machine<'a> {
    /// The function that `pointer` leads to.
    pub fn function_at(&self, pointer: &Scalar) -> Result<Global> {
        let address = self.require(pointer, "a callee")?;
        match self.memory.find(pointer.origin, address).map(|object| (object.kind, object.base)) {
            Some((Kind::Function(global), base)) if base == address => Ok(global),
            _ => undefined("a call of something that is not a function"),
        }
    }

    /// Starts a call that no instruction makes. Arguments that the function has no parameters for are dropped.
    pub fn start(&mut self, function: Global, mut arguments: Vec<Datum>) -> Result<()> {
        let Some(body) = (self.program.bodies)(function) else { return self.missing(function) };
        if arguments.len() < body.params().len() {
            return undefined("a call has too few arguments");
        }
        arguments.truncate(body.params().len());
        let contract = Contract::new(self.module(), body.signature, body.signature);
        let arguments = self.check_arguments(contract, arguments)?;
        self.enter(body, Call { contract, arguments, types: contract.ty().params.iter().copied().collect() })
    }

    fn missing<T>(&self, function: Global) -> Result<T> {
        unsupported(format!("@{}, which has no body", self.module().globals[function].name))
    }

    /// Runs the call instruction that the latest frame is at.
    pub(super) fn call(&mut self) -> Result<()> {
        let (module, caller) = (self.module(), self.frame().body);
        let Op::Call { callee, operands, signature, .. } = *caller.op(self.frame().inst) else {
            unreachable!("the running instruction is a call")
        };
        let (site, operands) = (&module.signatures[signature], caller.list(operands));
        if !site.bundles.is_empty() {
            self.choose()?;
        }
        if let Op::Constant(id) = *caller.op(callee)
            && let ConstantKind::Assembly(assembly) = &caller.constant_data(id).kind
        {
            return self.run_assembly(&assembly.template, module.function_type(signature).result);
        }
        let operands = &operands[..operands.len() - site.bundle_operand_count()];
        let target = self.callee(callee)?;
        let function = if let Callee::Function(global) = target { Some(global) } else { None };
        // A definition that the linker may replace says nothing of what will run, unless it is to be inlined.
        let is_opaque = |global| {
            let is_inlined = |signature| module.function_attributes(signature).has(Attribute::AlwaysInline);
            self.side().is_some()
                && module.is_interposable(global)
                && !is_inlined(signature)
                && !module.globals[global].signature().is_some_and(is_inlined)
        };
        let body = function.filter(|&global| !is_opaque(global)).and_then(self.program.bodies);
        let declared = body
            .map(|body| body.signature)
            .or(function.and_then(|global| module.globals[global].signature()));
        let declared = declared.unwrap_or(signature);
        if module.signatures[declared].convention != site.convention {
            return undefined("a call's convention is not its callee's");
        } else if module.signatures[declared].ty != site.ty {
            self.choose()?;
        }
        let is_withheld = function.filter(|&global| {
            body.is_none() && !module.globals[global].is_declaration() && !is_opaque(global)
        });
        let contract = Contract::new(module, signature, declared);
        let arguments = operands.iter().map(|&operand| self.operand(operand)).collect::<Result<_>>()?;
        let arguments = self.check_arguments(contract, arguments)?;
        let call =
            Call { contract, arguments, types: operands.iter().map(|&operand| caller.ty(operand)).collect() };
        match (body, function, is_withheld) {
            (Some(body), ..) if self.can_hand_over(&call) => {
                self.leave(false).and_then(|()| self.enter(body, call))
            }
            (Some(body), ..) => self.enter(body, call),
            (_, _, Some(global)) => self.missing(global),
            (_, Some(global), _) if let Some(outcome) = self.call_library(global, &call) => outcome,
            (_, Some(global), _) if self.side().is_none() => self.missing(global),
            _ => self.call_outside(target, call),
        }
    }

    /// Whether the callee can take the caller's frame, so that endless `musttail` calls need no more stack.
    /// The refinement check keeps the frame, since it must follow the caller's promises.
    fn can_hand_over(&self, call: &Call) -> bool {
        let frame = self.frame();
        let is_copied = |index| call.contract.pointee(index, PointeeRole::ByValue).is_some();
        matches!(frame.body.op(frame.inst), Op::Call { kind: CallKind::MustTail, .. })
            && self.side().is_none()
            && !(0..call.arguments.len()).any(is_copied)
    }

    fn callee(&mut self, callee: Value) -> Result<Callee> {
        let direct = self.frame().body.as_global(callee);
        if let Some(global) = direct.filter(|&global| self.module().globals[global].signature().is_some()) {
            return Ok(Callee::Function(global));
        }
        let pointer = self.operand(callee)?;
        let address = self.require(pointer.scalar(), "a callee")?;
        match self.memory.find(pointer.scalar().origin, address) {
            Some(object) if object.kind == Kind::Input => Ok(Callee::Address(address)),
            _ => self.function_at(pointer.scalar()).map(Callee::Function),
        }
    }

    /// Assembly with no instructions and no result, such as a compiler barrier, does nothing.
    fn run_assembly(&mut self, template: &[u8], result: Type) -> Result<()> {
        if !template.is_empty() || result != Type::VOID {
            return unsupported("inline assembly");
        }
        self.choose()?;
        self.finish(Datum::Void)
    }

    fn check_arguments(&self, contract: Contract, mut arguments: Vec<Datum>) -> Result<Vec<Datum>> {
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument =
                self.enforce(&Guarantees::of_attributes(contract.param(index)), std::mem::take(argument))?;
        }
        Ok(arguments)
    }

    /// Notes the promises that a call makes, if they are being followed.
    pub fn open_promises(&mut self, call: &mut Call) -> Result<()> {
        if self.side().is_none() {
            return Ok(());
        }
        let attachments = self.attachments();
        self.promises.enter(&self.memory, call.contract, &mut call.arguments, attachments)?;
        let site = self.frames.last().map(|frame| frame.body.op(frame.inst));
        if matches!(site, Some(Op::Call { kind: CallKind::Tail | CallKind::MustTail, .. })) {
            self.promises.forbid_callers_slots();
        }
        Ok(())
    }

    pub fn close_promises(&mut self, unwinding: bool) -> Result<()> {
        for id in self.promises.leave(unwinding) {
            if self.side() == Some(Side::Before) && self.memory.get(id).is_some() {
                self.make_live(id)?;
                self.memory[id].bytes.fill(Byte::loose(Quality::Doubtful));
                self.memory[id].written = true;
            }
        }
        Ok(())
    }

    fn enter(&mut self, body: &'a Function, mut call: Call<'a>) -> Result<()> {
        let (params, result) = (body.params(), self.module().function_type(body.signature).result);
        let fits = params.len() <= call.types.len()
            && zip(params, &call.types).all(|(&param, &ty)| body.ty(param) == ty);
        if !fits || ![result, Type::VOID].contains(&call.contract.ty().result) {
            return unsupported("a call whose type is not its callee's");
        } else if self.frames.len() >= self.max_depth {
            return fail(Problem::TooDeep);
        }
        let (first_slot, first_address) = (self.slots.len(), self.memory.addresses.next);
        let is_variadic = self.module().function_type(body.signature).variadic;
        let variadic = if is_variadic { Some(self.spill_arguments(&call, params.len())?) } else { None };
        self.copy_by_value(&mut call, params.len())?;
        self.open_promises(&mut call)?;
        self.promises.adopt(first_address);

        let first_register =
            self.frames.last().map_or(0, |frame| frame.first_register + frame.body.value_bound());
        let needed = first_register + body.value_bound();
        if needed > self.registers.len() {
            self.memory.reserve((needed - self.registers.len()) as u64 * REGISTER_COST)?;
            self.registers.resize(needed, Datum::Void);
        }
        let (plan, inst, serial) = (self.plans.of(body), body.first_non_phi(body.entry()), self.fuel);
        self.frames.push(Frame {
            body,
            contract: call.contract,
            plan,
            inst,
            first_register,
            first_slot,
            variadic,
            serial,
        });
        zip(params, call.arguments).try_for_each(|(&param, argument)| self.assign(param, argument))
    }

    /// Gives the callee its own copy of each `byval` argument among the first `count`.
    fn copy_by_value(&mut self, call: &mut Call, count: usize) -> Result<()> {
        for (index, argument) in call.arguments.iter_mut().enumerate().take(count) {
            let Some(ty) = call.contract.pointee(index, PointeeRole::ByValue) else { continue };
            let stated = call.contract.param(index).filter_map(|set| set.align).max();
            let (size, align) = (self.size_of(ty)?, stated.unwrap_or(self.types().align(ty)));
            let slot = self.allocate(Kind::Stack, self.types().align(ty).round_up(size), align)?;
            let copy = self.pointer_to(slot, call.types[index]);
            self.copy((&copy, align), (argument.scalar(), Align::BYTE), size, Overlap::Forbidden)?;
            *argument = copy.into();
        }
        Ok(())
    }

    /// Ends the latest call, and its stack slots.
    pub fn leave(&mut self, unwinding: bool) -> Result<()> {
        let frame = self.frames.pop().expect("a function is running");
        self.release_slots(frame.first_slot);
        self.close_promises(unwinding)
    }

    pub(super) fn return_with(&mut self, result: Datum) -> Result<()> {
        let contract = self.frame().contract;
        let result = self.check_result(contract, result)?;
        self.leave(false)?;
        if self.frames.is_empty() {
            stop(Stop::Ended(Ending::Returned(result)))
        } else {
            self.deliver(result)
        }
    }

    /// Completes the running call instruction, whose callee needed no frame.
    pub fn complete(&mut self, contract: Contract, result: Datum) -> Result<()> {
        let result = self.check_result(contract, result)?;
        self.deliver(result)
    }

    fn check_result(&self, contract: Contract, result: Datum) -> Result<Datum> {
        if contract.has(Attribute::NoReturn) {
            return undefined("a noreturn function returns");
        }
        self.enforce(&Guarantees::of_attributes(contract.result()), result)
    }

    fn deliver(&mut self, result: Datum) -> Result<()> {
        let (body, inst) = (self.frame().body, self.frame().inst);
        let result = self.enforce_metadata(result)?;
        self.finish(promised(body.op(inst).flags(), self.types().lane(body.ty(inst)), result)?)
    }

    /// Fails if a running function has promised to come back, since the program is about to stop.
    pub fn check_may_stop(&self) -> Result<()> {
        if self.frames.iter().any(|frame| frame.contract.has(Attribute::WillReturn)) {
            return undefined("a willreturn function does not return");
        }
        Ok(())
    }
}
