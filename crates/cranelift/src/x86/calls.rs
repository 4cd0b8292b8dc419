//! Calls and parameters under the System V convention.

use cranelift_codegen::ir::{self, AbiParam, ArgumentPurpose, types};
use cranelift_codegen::isa::CallConv;
use midge_analysis::TargetFeatures;
use midge_ir::{Convention, Type, Value};
use smallvec::SmallVec;

use super::convention::{Class, INTEGER_REGISTERS, Placer, Results};
use super::stubs::{self, RESULTS_SIZE, VECTOR_RESULTS};
use super::{X86, pieces, results, variadic};
use crate::chunk::{Reference, Symbol};
use crate::error::{Refusal, refuse};
use crate::lower::arguments::StackArguments;
use crate::lower::call::{Argument, Call, Callee, Exit, Passing};
use crate::lower::{Lowering, Parts, Place, TRUSTED};
use crate::target::{Abi, Preserved};

/// A larger `byval` argument is copied by `memcpy`.
const LARGEST_INLINE_COPY: u32 = 128;

impl Abi for X86 {
    fn convention(&self, convention: Convention) -> Option<Preserved> {
        match convention {
            Convention::C | Convention::SystemV | Convention::Fast | Convention::Tail => {
                Some(Preserved::AsInC)
            }
            Convention::Cold | Convention::PreserveMost | Convention::PreserveAll => Some(Preserved::More),
            _ => None,
        }
    }

    fn aligns_arguments_as_stated(&self) -> bool {
        false
    }

    fn check_passing(&self, lower: &Lowering, ty: Type) -> Result<(), Refusal> {
        let module = lower.module;
        if pieces::depends_on_avx(&module.types, ty)
            && TargetFeatures::may_have_avx(module.function_attributes(lower.function.signature))
        {
            return refuse("passing a vector of more than 128 bits in an AVX register");
        }
        Ok(())
    }

    fn receive_parameters(&self, lower: &mut Lowering) {
        let (module, function) = (lower.module, lower.function);
        let (prototype, mut placer) = (module.function_type(function.signature), Placer::default());
        let convention = module.signatures[function.signature].convention;
        let results = Results::of(&module.types, prototype.result, convention);
        if results.as_ref().is_some_and(Results::has_many_vectors) || lower.makes_tail_calls() {
            lower.cursor.func.signature.call_conv = CallConv::Tail;
        }
        if results.is_none() {
            placer.place(Class::Integer(types::I64));
            let (address, slot) = (lower.parameter(AbiParam::new(types::I64)), lower.slot(8, 8));
            lower.store_part(TRUSTED, address, slot);
            lower.frame.result_address = Some(slot);
        }
        for (index, &param) in function.params().iter().enumerate() {
            let ty = function.ty(param);
            let parts = match Passing::of(module, &[function.signature], index) {
                Passing::Copy { size, align } => {
                    [lower.stack_argument(placer.reserve(size, align))][..].into()
                }
                _ => {
                    let pieces = pieces::of(&module.types, ty).into_iter();
                    let pieces = pieces.map(|piece| receive(lower, &mut placer, piece)).collect();
                    pieces::join(lower, ty, pieces)
                }
            };
            lower.define(param, &parts);
        }
        if prototype.variadic {
            variadic::save_registers(lower, placer);
        }
    }

    fn return_value(&self, lower: &mut Lowering, result: Option<Value>) {
        results::give(lower, result);
    }

    fn needs_stack(&self, lower: &Lowering, call: &Call) -> bool {
        let (types, mut placer) = (&lower.module.types, Placer::default());
        if Results::of(types, call.result, call.convention).is_none() {
            placer.place(Class::Integer(types::I64));
        }
        call.arguments.iter().any(|argument| {
            matches!(argument.passing, Passing::Copy { .. })
                || pieces::of(types, argument.ty).into_iter().any(|(class, _)| placer.place(class).is_some())
        })
    }

    fn call(&self, lower: &mut Lowering, call: Call) -> Parts {
        let (types, mut outgoing) = (&lower.module.types, Outgoing::default());
        let results = Results::of(types, call.result, call.convention);
        let room = results.is_none().then(|| lower.room_for_result(&call));
        if let Some(room) = room {
            let address = lower.address_of(room);
            outgoing.pass(lower, Class::Integer(types::I64), address);
        }
        call.arguments.iter().for_each(|argument| outgoing.pass_argument(lower, argument));
        if call.exit == Exit::Tail {
            outgoing.stack.overwrite_own(lower);
            let arguments = outgoing.line_up(lower);
            return lower.call_registers(call.callee, CallConv::Tail, &arguments, &[], Exit::Tail);
        }
        if let Some(results @ Results { integers: ..=2, vectors: ..=2, x87: 0, .. }) = &results
            && outgoing.stack.entries.is_empty()
            && outgoing.placer.integers + 2 <= INTEGER_REGISTERS
            && call.allows_stub
            && call.exit == Exit::Return
            && lower.is_detour()
        {
            let pieces = call_preserving(lower, call.callee, outgoing, &results.pieces);
            return pieces::join(lower, call.result, pieces);
        }
        let callee = match call.callee {
            Callee::Direct(symbol) if call.is_variadic => Callee::Variadic(symbol),
            Callee::Indirect(address) if call.is_variadic => outgoing.by_way_of_stub(lower, address),
            other => other,
        };
        let arguments = outgoing.line_up(lower);
        let Some(results) = results else {
            lower.call_registers(callee, CallConv::SystemV, &arguments, &[], call.exit);
            return lower.load(TRUSTED, call.result, room.expect("the result is in memory"));
        };
        let pieces = results::call_for(lower, &results, callee, &arguments, call.exit);
        pieces::join(lower, call.result, pieces)
    }

    fn copy_argument_list(&self, lower: &mut Lowering, destination: Place, source: Place) {
        lower.copy_inline(destination, source, variadic::LIST_SIZE);
    }

    fn next_argument(&self, lower: &mut Lowering, ty: Type, list: ir::Value) -> Result<Parts, Refusal> {
        variadic::next_argument(lower, ty, list)
    }
}

fn receive(lower: &mut Lowering, placer: &mut Placer, (class, held): (Class, ir::Type)) -> ir::Value {
    let value = match (placer.place(class), class.register()) {
        (None, Some(register)) => lower.parameter(AbiParam::new(register)),
        (offset, _) => {
            let address = lower.stack_argument(offset.expect("a long double is never in a register"));
            lower.load_part(TRUSTED, class.in_memory(held), address.into())
        }
    };
    lower.low_bits_as(held, value)
}

/// A slow call that changes no register. Values that live across an ordinary one need callee-saved registers or
/// the stack, and the register allocator makes the usual path pay for that too.
fn call_preserving(
    lower: &mut Lowering,
    callee: Callee,
    mut outgoing: Outgoing,
    results: &[(Class, ir::Type)],
) -> Parts {
    let room = lower.frame.preserved_results.unwrap_or_else(|| lower.slot(RESULTS_SIZE, 16));
    lower.frame.preserved_results = Some(room);
    let stub = Callee::Direct(Symbol::Stub(stubs::preserving(outgoing.placer.integers)));
    outgoing.registers.extend([callee_address(lower, callee), lower.address_of(room)]);
    let arguments = outgoing.line_up(lower);
    lower.call_registers(stub, CallConv::PreserveAll, &arguments, &[], Exit::Return);
    let (mut integers, mut vectors) = (0, VECTOR_RESULTS);
    let parts = results.iter().map(|&(class, held)| {
        let (next, size) = if let Class::Integer(ty) = class {
            (&mut integers, ty.bytes().max(8))
        } else {
            (&mut vectors, 16)
        };
        let offset = std::mem::replace(next, *next + size);
        let value = lower.load_part(TRUSTED, class.in_memory(held), room.plus(offset.into()));
        lower.low_bits_as(held, value)
    });
    parts.collect()
}

fn callee_address(lower: &mut Lowering, callee: Callee) -> ir::Value {
    match callee {
        Callee::Direct(symbol) | Callee::Variadic(symbol) => {
            lower.symbol_address(symbol, Reference::CallThrough)
        }
        Callee::Indirect(address) => address,
    }
}

/// The arguments of a call, as Cranelift will see them.
#[derive(Default)]
struct Outgoing {
    placer: Placer,
    registers: SmallVec<[ir::Value; 8]>,
    stack: StackArguments,
}

impl Outgoing {
    fn by_way_of_stub(&mut self, lower: &mut Lowering, target: ir::Value) -> Callee {
        let offset = self.placer.reserve(8, 8);
        self.stack.push(lower, offset, AbiParam::new(types::I64), target);
        Callee::Direct(Symbol::Stub(stubs::variadic(offset)))
    }

    fn pass_argument(&mut self, lower: &mut Lowering, argument: &Argument) {
        let extension = match argument.passing {
            Passing::Copy { size, align } => return self.pass_copy(lower, argument.parts[0], size, align),
            Passing::Extended(signedness) => Some(signedness),
            Passing::Plain | Passing::ResultAddress | Passing::Aligned(_) => None,
        };
        let parts = lower.extended(argument.ty, argument.parts.clone(), extension);
        let values = pieces::split(lower, argument.ty, &parts);
        for (value, (class, _)) in values.into_iter().zip(pieces::of(&lower.module.types, argument.ty)) {
            self.pass(lower, class, value);
        }
    }

    fn pass(&mut self, lower: &mut Lowering, class: Class, value: ir::Value) {
        let Some(offset) = self.placer.place(class) else {
            let value = if let Class::Vector(ty) = class { lower.reinterpret(ty, value) } else { value };
            return self.registers.push(value);
        };
        self.stack.push_bits(lower, offset, value);
    }

    fn pass_copy(&mut self, lower: &mut Lowering, source: ir::Value, size: u32, align: u32) {
        let offset = self.placer.reserve(size, align);
        let whole = if size > LARGEST_INLINE_COPY { size / 8 * 8 } else { 0 };
        if whole > 0 {
            let block = AbiParam::special(types::I64, ArgumentPurpose::StructArgument(whole));
            self.stack.push(lower, offset, block, source);
        }
        self.stack.push_bytes(lower, offset + whole, Place::from(source).plus(whole.into()), size - whole);
    }

    fn line_up(self, lower: &mut Lowering) -> SmallVec<[(AbiParam, ir::Value); 8]> {
        let Self { placer, mut registers, stack, .. } = self;
        if !stack.entries.is_empty() {
            registers.extend((placer.integers..INTEGER_REGISTERS).map(|_| lower.int(types::I64, 0)));
        }
        registers
            .into_iter()
            .map(|value| (AbiParam::new(lower.type_of(value)), value))
            .chain(stack.entries)
            .collect()
    }
}
