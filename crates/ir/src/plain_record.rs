//! Debug records. The steps of a salvaged one are put in front of its expression, as DWARF operations.

use crate::{
    BinaryOp, DebugExpression, DebugOperand, DebugRecord, DebugStep, DwarfOp, DwarfOperation, Function,
    Module, Predicate, RecordKind, Signedness, Type,
};

/// The parts of a [`DebugRecord`] that salvaging changes, as LLVM has them.
pub struct PlainRecord<'a> {
    operands: &'a [DebugOperand],
    /// Whether the values are a `DIArgList`.
    pub is_list: bool,
    /// The expression that takes the place of the record's own.
    pub computation: Option<DebugExpression>,
    /// The address of an assignment.
    pub address: &'a DebugOperand,
}

impl<'a> PlainRecord<'a> {
    /// The plain form of `record`, which is in `function`.
    #[inline]
    pub fn new(module: &Module, function: &Function, record: &'a DebugRecord) -> Self {
        let mut operands = &record.operands[..];
        let is_assignment = matches!(record.kind, RecordKind::Assign { .. });
        let address =
            is_assignment.then(|| operands.split_off_last()).flatten().unwrap_or(&DebugOperand::Gone);
        let mut plain = Self { operands, is_list: record.is_list, computation: None, address };
        if !record.is_list && operands.len() > 1 {
            plain.computation = computation(module, function, record, operands);
            match plain.computation {
                Some(_) => plain.is_list = leaves(operands).count() > 1,
                None => plain.operands = &[DebugOperand::Gone],
            }
        }
        plain
    }

    /// The values that the expression starts from.
    pub fn values(&self) -> impl Iterator<Item = &'a DebugOperand> + use<'a> {
        leaves(self.operands)
    }
}

/// The operands that are not steps.
fn leaves(operands: &[DebugOperand]) -> impl Iterator<Item = &DebugOperand> {
    operands.iter().filter(|operand| !matches!(operand, DebugOperand::Step(_)))
}

/// The expression that does the steps among `operands` and then what the record's own does, if one can.
fn computation(
    module: &Module,
    function: &Function,
    record: &DebugRecord,
    operands: &[DebugOperand],
) -> Option<DebugExpression> {
    let own = module.metadata.expression(record.expression.expand()?)?;
    let is_list = leaves(operands).count() > 1;
    // An expression that does not say it gives a value gives an address, unless it is empty.
    let gives_address = record.kind == RecordKind::Declare
        || !own.operations.is_empty() && !own.operations.contains(&DwarfOp::STACK_VALUE.into());
    let only_offsets = matches!(operands, [_, DebugOperand::Step(DebugStep::Offset(_))]);
    // A debugger computes in the width of an address, and the steps count on 64 bits.
    let is_wide = module.types.scalar_bits(Type::POINTER) == 64;
    let is_number = |ty: Type| ty.is_pointer() || ty.is_int() && is_wide;
    let fits = |leaf: &DebugOperand| match leaf {
        &DebugOperand::Value(value) => is_number(function.ty(value)),
        DebugOperand::Constant(constant) => is_number(constant.ty),
        _ => false,
    };
    let is_possible = (is_wide || only_offsets)
        && leaves(operands).all(fits)
        && !(is_list && gives_address)
        && !own.operations.iter().any(|operation| operation.op.is_extension());
    is_possible.then_some(())?;

    let (mut operations, mut position) = (Vec::new(), 0..);
    for operand in operands {
        match *operand {
            DebugOperand::Step(step) => add_step(&mut operations, step)?,
            _ if is_list => operations.push(DwarfOp::ARG.with(position.next()?)),
            _ => {}
        }
    }
    operations.extend(&own.operations);
    if own.operations.is_empty() && !gives_address {
        operations.push(DwarfOp::STACK_VALUE.into());
    }
    Some(DebugExpression { operations, fragment: own.fragment.clone() })
}

/// Appends the operations for `step`, if DWARF has any.
fn add_step(operations: &mut Vec<DwarfOperation>, step: DebugStep) -> Option<()> {
    let mut apply = |op: DwarfOp, number: u64| operations.extend([DwarfOp::CONSTU.with(number), op.into()]);
    match step {
        DebugStep::Offset(offset @ ..0) => apply(DwarfOp::MINUS, offset.unsigned_abs()),
        DebugStep::Extend { bits, signedness: Signedness::Unsigned } => {
            apply(DwarfOp::AND, u64::MAX >> (64 - bits))
        }
        DebugStep::Extend { bits, signedness: Signedness::Signed } => {
            apply(DwarfOp::SHL, (64 - bits).into());
            apply(DwarfOp::SHRA, (64 - bits).into());
        }
        DebugStep::Offset(offset) => operations.push(DwarfOp::PLUS_UCONST.with(offset.unsigned_abs())),
        DebugStep::Number(number) => operations.push(DwarfOp::CONSTU.with(number.cast_unsigned())),
        DebugStep::Binary(op) => operations.push(arithmetic(op)?.into()),
        DebugStep::Compare(predicate) => operations.push(comparison(predicate)?.into()),
    }
    Some(())
}

fn arithmetic(op: BinaryOp) -> Option<DwarfOp> {
    Some(match op {
        BinaryOp::Add => DwarfOp::PLUS,
        BinaryOp::Sub => DwarfOp::MINUS,
        BinaryOp::Mul => DwarfOp::MUL,
        BinaryOp::SDiv => DwarfOp::DIV,
        BinaryOp::URem => DwarfOp::MOD,
        BinaryOp::Shl => DwarfOp::SHL,
        BinaryOp::LShr => DwarfOp::SHR,
        BinaryOp::AShr => DwarfOp::SHRA,
        BinaryOp::And => DwarfOp::AND,
        BinaryOp::Or => DwarfOp::OR,
        BinaryOp::Xor => DwarfOp::XOR,
        _ => return None,
    })
}

fn comparison(predicate: Predicate) -> Option<DwarfOp> {
    Some(match predicate {
        Predicate::Eq => DwarfOp::EQ,
        Predicate::Ne => DwarfOp::NE,
        Predicate::Slt => DwarfOp::LT,
        Predicate::Sle => DwarfOp::LE,
        Predicate::Sgt => DwarfOp::GT,
        Predicate::Sge => DwarfOp::GE,
        _ => return None,
    })
}
