//! Results under the System V convention.
//!
//! Cranelift's own System V convention cannot make tail calls, and returns at most two vectors. A function that needs
//! more is compiled in Cranelift's `tail` convention, which has the same registers for arguments and preserves the
//! same ones. Its second integer result is in `rcx` and its third in `rdx`, so a filler goes between the two of C.

use cranelift_codegen::ir::{self, AbiParam, InstBuilder, types};
use cranelift_codegen::isa::CallConv;
use midge_ir::{PointeeRole, Signedness, Type, Value};

use super::convention::{Class, classes};
use super::stubs;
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
            let attributes = &module.attributes[module.signatures[function.signature].result];
            registers = in_registers(lower, ty, &parts, stated_extension(attributes));
        }
    } else if let Some(param) = struct_return_parameter(lower) {
        registers.push(lower.get(param));
    }
    if lower.cursor.func.signature.call_conv == CallConv::Tail {
        registers = with_filler(lower, registers);
    }
    let returns = registers.iter().map(|&value| AbiParam::new(lower.type_of(value))).collect();
    lower.cursor.func.signature.returns = returns;
    lower.ins().return_(&registers);
}

fn with_filler(lower: &mut Lowering, registers: Parts) -> Parts {
    let (integers, vectors): (Parts, Parts) =
        registers.into_iter().partition(|&it| lower.type_of(it).is_int());
    let mut words: Parts = integers.into_iter().flat_map(|integer| lower.limbs(integer)).collect();
    if let [_, second] = words[..] {
        words.push(second);
    }
    words.into_iter().chain(vectors).collect()
}

fn struct_return_parameter(lower: &Lowering) -> Option<Value> {
    let role = |index| lower.module.param_attributes(lower.function.signature, index).pointee;
    let mut params = lower.function.params().iter().take(2).enumerate();
    params.find(|&(index, _)| matches!(role(index), Some((PointeeRole::StructReturn, _)))).map(|(_, &it)| it)
}

fn in_registers(lower: &mut Lowering, ty: Type, parts: &[ir::Value], extension: Option<Signedness>) -> Parts {
    let mut registers = Parts::new();
    // Backwards, since the first `long double` must end on top.
    for (&part, (class, _)) in parts.iter().zip(classes(&lower.module.types, ty)).rev() {
        match class {
            Class::Integer(register) | Class::Vector(register) => {
                let value = lower.low_bits_as(register, part);
                registers.insert(0, lower.promoted(ty, value, extension));
            }
            Class::LongDouble => {
                let slot = lower.slot(16, 16);
                lower.store_part(TRUSTED, part, slot);
                call_x87(lower, stubs::PUSH, slot);
            }
        }
    }
    registers
}

/// The parts of a result with these `classes`, from the `registers` that a call gave and from the x87 stack.
pub(super) fn take(lower: &mut Lowering, classes: &[(Class, ir::Type)], registers: Parts) -> Parts {
    let mut registers = registers.into_iter();
    let parts = classes.iter().map(|&(class, held)| {
        if class == Class::LongDouble {
            let slot = lower.slot(16, 16);
            call_x87(lower, stubs::POP, slot);
            lower.load_part(TRUSTED, held, slot)
        } else {
            lower.low_bits_as(held, registers.next().expect("each other part has a register"))
        }
    });
    parts.collect()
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
