//! Results under the System V convention.
//!
//! Cranelift's own System V convention cannot make tail calls, and returns at most two vectors. A function that needs
//! more is compiled in Cranelift's `tail` convention, which has the same registers for arguments and preserves the
//! same ones. Its second integer result is in `rcx` and its third in `rdx`, which is the other way round.

use cranelift_codegen::ir::{self, AbiParam, types};
use cranelift_codegen::isa::CallConv;
use midge_ir::{PointeeRole, Value};
use smallvec::SmallVec;

use super::convention::{Class, Results};
use super::{pieces, stubs};
use crate::chunk::{Stub, Symbol};
use crate::lower::call::{Callee, Exit, stated_extension};
use crate::lower::{Lowering, Parts, Place, TRUSTED};

/// Ends the block by returning `result`.
pub(super) fn give(lower: &mut Lowering, result: Option<Value>) {
    let (module, function) = (lower.module, lower.function);
    let mut registers = Parts::new();
    if let Some(result) = result {
        let (ty, parts) = (function.ty(result), lower.settled_parts(result));
        if let Some(slot) = lower.frame.result_address {
            let address = lower.load_part(TRUSTED, types::I64, slot);
            lower.store(TRUSTED, ty, &parts, address.into());
            registers.push(address);
        } else {
            let signature = &module.signatures[function.signature];
            let results = Results::of(&module.types, ty, signature.convention).expect("it is not in memory");
            let parts = lower.extended(ty, parts, stated_extension(&module.attributes[signature.result]));
            let pieces = pieces::split(lower, ty, &parts);
            registers = in_registers(lower, &results, &pieces);
        }
    } else if let Some(param) = struct_return_parameter(lower) {
        registers.push(lower.get(param));
    }
    if lower.cursor.func.signature.call_conv == CallConv::Tail {
        registers = in_tail_order(lower, registers);
    }
    lower.return_registers(&registers);
}

fn in_tail_order(lower: &mut Lowering, registers: Parts) -> Parts {
    let (integers, vectors): (Parts, Parts) =
        registers.into_iter().partition(|&it| lower.type_of(it).is_int());
    let mut words: Parts = integers.into_iter().flat_map(|integer| lower.limbs(integer)).collect();
    if let [first, second, ..] = words[..] {
        words = [first, words[words.len() - 1], second][..].into();
    }
    words.into_iter().chain(vectors).collect()
}

fn struct_return_parameter(lower: &Lowering) -> Option<Value> {
    let role = |index| lower.module.param_attributes(lower.function.signature, index).pointee;
    let mut params = lower.function.params().iter().take(2).enumerate();
    params.find(|&(index, _)| matches!(role(index), Some((PointeeRole::StructReturn, _)))).map(|(_, &it)| it)
}

fn in_registers(lower: &mut Lowering, results: &Results, pieces: &[ir::Value]) -> Parts {
    let mut registers = Parts::new();
    // Backwards, since the first piece on the x87 stack must end on top.
    for (&piece, &(class, held)) in pieces.iter().zip(&results.pieces).rev() {
        match class {
            Class::Integer(_) => registers.insert(0, piece),
            Class::Vector(register) => registers.insert(0, lower.low_bits_as(register, piece)),
            Class::X87 => {
                let slot = lower.slot(16, 16);
                lower.store_part(TRUSTED, piece, slot);
                call_x87(lower, stubs::push(held.bytes()), slot);
            }
        }
    }
    registers
}

/// Makes a call that has these `results`, and gives their pieces.
pub(super) fn call_for(
    lower: &mut Lowering,
    results: &Results,
    callee: Callee,
    arguments: &[(AbiParam, ir::Value)],
    exit: Exit,
) -> Parts {
    let mut wanted: SmallVec<[_; 4]> = results.pieces.iter().filter_map(|it| it.0.register()).collect();
    let mut later_integers = (0..wanted.len()).filter(|&at| wanted[at].is_int()).skip(1);
    let second = later_integers.next().filter(|_| results.has_many_vectors());
    let exchanged = second.map(|second| (second, later_integers.next().unwrap_or(wanted.len())));
    if let Some((second, third)) = exchanged {
        wanted.resize(wanted.len().max(third + 1), types::I64);
        wanted.swap(second, third);
    }
    let convention = if results.has_many_vectors() { CallConv::Tail } else { CallConv::SystemV };
    let mut registers = lower.call_registers(callee, convention, arguments, &wanted, exit);
    if let Some((second, third)) = exchanged {
        registers.swap(second, third);
    }
    let mut registers = registers.into_iter();
    let pieces = results.pieces.iter().map(|&(class, held)| {
        if class == Class::X87 {
            let slot = lower.slot(16, 16);
            call_x87(lower, stubs::pop(held.bytes()), slot);
            lower.load_part(TRUSTED, held, slot)
        } else {
            lower.low_bits_as(held, registers.next().expect("each other piece has a register"))
        }
    });
    pieces.collect()
}

fn call_x87(lower: &mut Lowering, stub: Stub, slot: Place) {
    let arguments = [(AbiParam::new(types::I64), lower.address_of(slot))];
    lower.call_registers(
        Callee::Direct(Symbol::Stub(stub)),
        CallConv::SystemV,
        &arguments,
        &[],
        Exit::Return,
    );
}
