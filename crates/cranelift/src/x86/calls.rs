//! Calls, parameters and results under the System V convention.
//!
//! Cranelift is told only of registers and of words on the stack. To reach the stack, a call first fills the
//! general registers that are left. A callee finds those words from its frame pointer.

use cranelift_codegen::ir::{self, AbiParam, ArgumentPurpose, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use midge_ir::{PointeeRole, Signedness, Type, Value};
use smallvec::SmallVec;

use super::convention::{
    Class, FIRST_STACK_ARGUMENT, INTEGER_REGISTERS, Placer, classes, is_returned_in_memory,
};
use super::stubs::{RESULTS_SIZE, Stub, VECTOR_RESULTS};
use crate::chunk::{Reference, Symbol};
use crate::lower::call::{Argument, Call, Callee, Passing, stated_extension};
use crate::lower::{Lowering, Parts, Place, TRUSTED};

/// A larger `byval` argument is copied by `memcpy`.
const LARGEST_INLINE_COPY: u32 = 128;

/// The arguments of a call, as Cranelift will see them.
#[derive(Default)]
struct Outgoing {
    placer: Placer,
    registers: SmallVec<[ir::Value; 8]>,
    stack: Vec<(AbiParam, ir::Value)>,
    /// How many bytes `stack` fills.
    filled: u32,
}

impl Lowering<'_> {
    /// Gives the function its signature and its parameters their values.
    pub(crate) fn receive_parameters(&mut self) {
        let (module, function) = (self.module, self.function);
        let prototype = module.function_type(function.signature);
        let mut placer = Placer::default();
        if is_returned_in_memory(&classes(&module.types, prototype.result)) {
            placer.place(Class::Integer(types::I64));
            let (address, slot) = (self.parameter(types::I64), self.slot(8, 8));
            self.store_part(TRUSTED, address, slot);
            self.frame.result_address = Some(slot);
        }
        for (index, &param) in function.params().iter().enumerate() {
            let ty = function.ty(param);
            let parts = match Passing::of(module, &[function.signature], index) {
                Passing::Copy { size, align } => {
                    [self.stack_argument(placer.reserve(size, align))][..].into()
                }
                _ => classes(&module.types, ty)
                    .into_iter()
                    .map(|part| self.receive(&mut placer, part))
                    .collect(),
            };
            let parts = self.cleaned(ty, parts);
            self.define(param, &parts);
        }
        if prototype.variadic {
            self.save_argument_registers(placer);
        }
    }

    fn receive(&mut self, placer: &mut Placer, (class, held): (Class, ir::Type)) -> ir::Value {
        match (placer.place(class), class) {
            (None, Class::Integer(ty) | Class::Vector(ty)) => {
                let value = self.parameter(ty);
                self.reinterpret(held, value)
            }
            (offset, _) => {
                let address = self.stack_argument(offset.expect("a long double is never in a register"));
                self.load_part(TRUSTED, held, address.into())
            }
        }
    }

    /// The value in the next register that suits `ty`.
    pub(super) fn parameter(&mut self, ty: ir::Type) -> ir::Value {
        let clif = &mut *self.cursor.func;
        clif.signature.params.push(AbiParam::new(ty));
        let entry = clif.layout.entry_block().expect("the blocks are laid out first");
        clif.dfg.append_block_param(entry, ty)
    }

    pub(super) fn stack_argument(&mut self, offset: u32) -> ir::Value {
        let frame = self.ins().get_frame_pointer(types::I64);
        self.ins().iadd_imm_s(frame, FIRST_STACK_ARGUMENT + i64::from(offset))
    }

    /// Ends the block by returning `result`.
    pub(crate) fn return_value(&mut self, result: Option<Value>) {
        let (module, function) = (self.module, self.function);
        let mut registers = Parts::new();
        if let Some(result) = result {
            let (ty, parts) = (function.ty(result), self.settled_parts(result));
            if let Some(slot) = self.frame.result_address {
                let address = self.load_part(TRUSTED, types::I64, slot);
                self.store(TRUSTED, ty, &parts, address.into());
                registers.push(address);
            } else {
                let attributes = &module.attributes[module.signatures[function.signature].result];
                registers = self.results_in_registers(ty, &parts, stated_extension(attributes));
            }
        } else if let Some(param) = self.struct_return_parameter() {
            registers.push(self.get(param));
        }
        let returns = registers.iter().map(|&value| AbiParam::new(self.type_of(value))).collect();
        self.cursor.func.signature.returns = returns;
        self.ins().return_(&registers);
    }

    fn struct_return_parameter(&self) -> Option<Value> {
        let role = |index| self.module.param_attributes(self.function.signature, index).pointee;
        let mut params = self.function.params().iter().take(2).enumerate();
        params
            .find(|&(index, _)| matches!(role(index), Some((PointeeRole::StructReturn, _))))
            .map(|(_, &it)| it)
    }

    fn results_in_registers(
        &mut self,
        ty: Type,
        parts: &[ir::Value],
        extension: Option<Signedness>,
    ) -> Parts {
        let mut registers = Parts::new();
        // Backwards, since the first `long double` must end on top.
        for (&part, (class, _)) in parts.iter().zip(classes(&self.module.types, ty)).rev() {
            match class {
                Class::Integer(_) => registers.insert(0, self.promoted(ty, part, extension)),
                Class::Vector(register) => registers.insert(0, self.reinterpret(register, part)),
                Class::LongDouble => {
                    let slot = self.slot(16, 16);
                    self.store_part(TRUSTED, part, slot);
                    self.call_x87(Stub::Push, slot);
                }
            }
        }
        registers
    }

    /// `value`, extended to a whole register if it is a narrow integer whose attributes ask for that.
    fn promoted(&mut self, ty: Type, value: ir::Value, extension: Option<Signedness>) -> ir::Value {
        match (ty.int_width(), extension) {
            (Some(width @ ..32), Some(signedness)) => self.extend(types::I32, value, width, signedness),
            _ => value,
        }
    }

    fn call_x87(&mut self, stub: Stub, slot: Place) {
        let address = self.address_of(slot);
        self.call_registers(
            Callee::Direct(Symbol::Stub(stub)),
            CallConv::SystemV,
            &[(AbiParam::new(types::I64), address)],
            &[],
        );
    }

    /// Makes `call`, and gives the parts of its result.
    pub(crate) fn emit_call(&mut self, call: Call) -> Parts {
        let results = classes(&self.module.types, call.result);
        let mut outgoing = Outgoing::default();
        let room = is_returned_in_memory(&results).then(|| self.slot_for(call.result));
        if let Some(room) = room {
            let address = self.address_of(room);
            self.pass(&mut outgoing, Class::Integer(types::I64), address);
        }
        call.arguments.iter().for_each(|argument| self.pass_argument(&mut outgoing, argument));
        let fits_stub = outgoing.stack.is_empty()
            && outgoing.placer.integers + 2 <= INTEGER_REGISTERS
            && room.is_none()
            && results.iter().all(|&(class, _)| class != Class::LongDouble);
        if call.returns_once && fits_stub && self.is_detour() {
            let parts = self.call_preserving(call.callee, outgoing, &results);
            return self.cleaned(call.result, parts);
        }
        let callee =
            if call.is_variadic { self.by_way_of_stub(&mut outgoing, call.callee) } else { call.callee };
        let arguments = self.line_up(outgoing);
        if let Some(room) = room {
            self.call_registers(callee, CallConv::SystemV, &arguments, &[]);
            return self.load(TRUSTED, call.result, room);
        }

        let in_register = |&(class, _): &(Class, _)| match class {
            Class::Integer(ty) | Class::Vector(ty) => Some(ty),
            Class::LongDouble => None,
        };
        let registers: SmallVec<[_; 2]> = results.iter().filter_map(in_register).collect();
        let mut returned = self.call_registers(callee, CallConv::SystemV, &arguments, &registers).into_iter();
        let parts = results.iter().map(|&(class, held)| {
            if class == Class::LongDouble {
                let slot = self.slot(16, 16);
                self.call_x87(Stub::Pop, slot);
                self.load_part(TRUSTED, held, slot)
            } else {
                self.reinterpret(held, returned.next().expect("each other part has a register"))
            }
        });
        let parts = parts.collect();
        self.cleaned(call.result, parts)
    }

    /// A slow call that changes no register. Values that live across an ordinary one need callee-saved registers or
    /// the stack, and the register allocator makes the usual path pay for that too.
    fn call_preserving(
        &mut self,
        callee: Callee,
        mut outgoing: Outgoing,
        results: &[(Class, ir::Type)],
    ) -> Parts {
        let room = self.frame.preserved_results.unwrap_or_else(|| self.slot(RESULTS_SIZE, 16));
        self.frame.preserved_results = Some(room);
        let stub = Callee::Direct(Symbol::Stub(Stub::Preserving(outgoing.placer.integers)));
        outgoing.registers.extend([self.callee_address(callee), self.address_of(room)]);
        let arguments = self.line_up(outgoing);
        self.call_registers(stub, CallConv::PreserveAll, &arguments, &[]);
        let (mut integers, mut vectors) = (0, VECTOR_RESULTS);
        let parts = results.iter().map(|&(class, held)| {
            let (next, size) = if let Class::Integer(ty) = class {
                (&mut integers, ty.bytes().max(8))
            } else {
                (&mut vectors, 16)
            };
            let offset = std::mem::replace(next, *next + size);
            self.load_part(TRUSTED, held, room.plus(offset.into()))
        });
        parts.collect()
    }

    fn callee_address(&mut self, callee: Callee) -> ir::Value {
        match callee {
            Callee::Direct(symbol) => self.symbol_address(symbol, Reference::CallThrough),
            Callee::Indirect(address) => address,
        }
    }

    fn by_way_of_stub(&mut self, outgoing: &mut Outgoing, callee: Callee) -> Callee {
        let target = self.callee_address(callee);
        let offset = outgoing.placer.reserve(8, 8);
        self.push(outgoing, offset, AbiParam::new(types::I64), target);
        Callee::Direct(Symbol::Stub(Stub::Variadic(offset)))
    }

    fn pass_argument(&mut self, outgoing: &mut Outgoing, argument: &Argument) {
        let extension = match argument.passing {
            Passing::Copy { size, align } => return self.pass_copy(outgoing, argument.parts[0], size, align),
            Passing::Extended(signedness) => Some(signedness),
            Passing::Plain => None,
        };
        for (&part, (class, _)) in argument.parts.iter().zip(classes(&self.module.types, argument.ty)) {
            let part = self.promoted(argument.ty, part, extension);
            self.pass(outgoing, class, part);
        }
    }

    fn pass(&mut self, outgoing: &mut Outgoing, class: Class, value: ir::Value) {
        let Some(offset) = outgoing.placer.place(class) else {
            let value = if let Class::Vector(ty) = class { self.reinterpret(ty, value) } else { value };
            return outgoing.registers.push(value);
        };
        let bits = ir::Type::int(self.type_of(value).bits() as u16).expect("a part fits an integer");
        let value = self.reinterpret(bits, value);
        for (word, at) in self.limbs(value).into_iter().zip((offset..).step_by(8)) {
            self.push(outgoing, at, AbiParam::new(types::I64), word);
        }
    }

    fn pass_copy(&mut self, outgoing: &mut Outgoing, source: ir::Value, size: u32, align: u32) {
        let offset = outgoing.placer.reserve(size, align);
        let whole = if size > LARGEST_INLINE_COPY { size / 8 * 8 } else { 0 };
        if whole > 0 {
            let block = AbiParam::special(types::I64, ArgumentPurpose::StructArgument(whole));
            self.push(outgoing, offset, block, source);
        }
        for at in (whole..size).step_by(8) {
            let word =
                self.load_bytes(TRUSTED, types::I64, (size - at).min(8), Place::from(source).plus(at.into()));
            self.push(outgoing, offset + at, AbiParam::new(types::I64), word);
        }
    }

    /// Puts an argument at `offset` on the stack, after any padding that is needed.
    fn push(&mut self, outgoing: &mut Outgoing, offset: u32, param: AbiParam, value: ir::Value) {
        for _ in (outgoing.filled..offset).step_by(8) {
            outgoing.stack.push((AbiParam::new(types::I64), self.int(types::I64, 0)));
        }
        outgoing.stack.push((param, value));
        outgoing.filled =
            offset + if let ArgumentPurpose::StructArgument(size) = param.purpose { size } else { 8 };
    }

    fn line_up(&mut self, outgoing: Outgoing) -> SmallVec<[(AbiParam, ir::Value); 8]> {
        let Outgoing { placer, mut registers, stack, .. } = outgoing;
        if !stack.is_empty() {
            registers.extend((placer.integers..INTEGER_REGISTERS).map(|_| self.int(types::I64, 0)));
        }
        registers.into_iter().map(|value| (AbiParam::new(self.type_of(value)), value)).chain(stack).collect()
    }
}
