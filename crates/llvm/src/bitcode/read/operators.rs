//! The operands that say which operation an instruction or a constant performs.

use midge_ir::{BinaryOp, FloatPredicate, Predicate, Type};

use super::record::Record;
use crate::bitcode::codes::{BINARY_OPS, FIRST_PREDICATE, FLOAT_OPS, PREDICATES};
use crate::build::Result;

/// The arithmetic that the next operand stands for, on numbers of type `lane`.
#[inline]
pub fn binary_op(record: &mut Record<'_>, lane: Type) -> Result<BinaryOp> {
    let op = *record.pick(&BINARY_OPS, "operation")?;
    if !lane.is_float() {
        return Ok(op);
    }
    FLOAT_OPS.iter().find(|pair| pair.0 == op).map(|pair| pair.1).ok_or_else(|| record.invalid("operation"))
}

pub enum Comparison {
    Integers(Predicate),
    Floats(FloatPredicate),
}

/// The comparison that the next operand stands for.
#[inline]
pub fn comparison(record: &mut Record<'_>) -> Result<Comparison> {
    let number = u64::from(record.number::<u8>("predicate")?);
    let found = match number.checked_sub(FIRST_PREDICATE) {
        Some(position) => PREDICATES.get(position as usize).copied().map(Comparison::Integers),
        None => FloatPredicate::ALL.get(number as usize).copied().map(Comparison::Floats),
    };
    found.ok_or_else(|| record.invalid("predicate"))
}
