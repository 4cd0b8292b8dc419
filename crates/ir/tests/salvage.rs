//! A salvaged record gives what its instruction gave, whatever is in the upper bits of the operands' registers.

use midge_ir::*;

const SAMPLES: [i64; 9] = [0, 1, 2, 7, -1, -2, -128, 127, i64::MIN];
const RUBBISH: u64 = 0xa5c3_96e1_5a3c_691e;

/// What a debugger makes of `operands`, given the registers of the parameters.
fn debugger(function: &Function, operands: &[DebugOperand], registers: [u64; 2]) -> u64 {
    let mut stack = Vec::<Int>::new();
    for operand in operands {
        let mut pop = || stack.pop().unwrap();
        let result = match *operand {
            DebugOperand::Value(value) => Int::new(64, registers[usize::from(value != function.params()[0])]),
            DebugOperand::Step(DebugStep::Number(number)) => Int::signed(64, number),
            DebugOperand::Step(DebugStep::Offset(offset)) => pop().offset(offset),
            DebugOperand::Step(DebugStep::Extend { bits, signedness }) => {
                pop().resize(bits.into(), signedness).resize(64, signedness)
            }
            DebugOperand::Step(DebugStep::Binary(op)) => {
                let rhs = pop();
                eval::int_binary(op, Flags::empty(), &pop(), &rhs).ok().unwrap()
            }
            DebugOperand::Step(DebugStep::Compare(predicate)) => {
                let rhs = pop();
                Int::new(64, predicate.accepts(pop().compare(&rhs, Signedness::Signed)).into())
            }
            _ => panic!("{operands:?}"),
        };
        stack.push(result);
    }
    stack[0].to_u64().unwrap()
}

/// Removes the instruction that `make` builds from two values of `width` bits, and compares what is salvaged with
/// `meaning`. Says whether anything was.
fn check(
    width: u32,
    make: impl Fn(Value, Value) -> (Op, Type),
    meaning: impl Fn(&Int, &Int) -> Option<Int>,
) -> bool {
    let (mut module, ty) = (Module::default(), Type::int(width));
    let global = module.declare_function(b"f", module.plain_signature(Type::VOID, &[ty, ty]));
    let pairs =
        SAMPLES.iter().flat_map(|&a| SAMPLES.map(|b| [a, b].map(|number| Int::signed(width, number))));
    for ([a, b], is_constant) in pairs.flat_map(|pair| [(pair.clone(), false), (pair, true)]) {
        let Some(expected) = meaning(&a, &b) else { continue };
        let mut function = Function::new(&module, global);
        let rhs = if is_constant { function.constant(b.clone()) } else { function.params()[1] };
        let (entry, (op, ty)) = (function.create_block(), make(function.params()[0], rhs));
        let inst = function.append_op(entry, op, ty);
        let end = function.append_op(entry, Op::Unreachable, Type::VOID);
        let (variable, location, operands) =
            (Node::new(0), Location::new(0), [DebugOperand::Value(inst)].into());
        let record = DebugRecord {
            kind: RecordKind::Value,
            variable,
            expression: None.into(),
            operands,
            is_list: false,
            location,
        };
        function.push_record(end, record);
        function.remove(inst);
        function.sweep();

        let operands = &function.records(end).next().unwrap().operands;
        if operands[..] == [DebugOperand::Gone] {
            return false;
        }
        let registers = [&a, &b].map(|int| int.to_u64().unwrap() | RUBBISH.unbounded_shl(width));
        let read = expected.width().max(8);
        let shown = Int::new(64, debugger(&function, operands, registers)).resize(read, Signedness::Unsigned);
        assert_eq!(
            shown,
            expected.resize(read, Signedness::Unsigned),
            "{op:?} of {a:?} and {b:?}: {operands:?}"
        );
    }
    true
}

#[test]
fn arithmetic_is_redone_exactly() {
    for (width, &op) in
        [1, 8, 32, 64].into_iter().flat_map(|width| BinaryOp::ALL.iter().map(move |op| (width, op)))
    {
        let meaning = |a: &Int, b: &Int| eval::int_binary(op, Flags::empty(), a, b).ok();
        if !op.is_float() {
            let is_salvaged = check(width, |lhs, rhs| (Op::binary(op, lhs, rhs), Type::int(width)), meaning);
            assert_eq!(is_salvaged, !matches!(op, BinaryOp::UDiv | BinaryOp::SRem), "{op:?}");
        }
    }
}

#[test]
fn comparisons_are_redone_unless_a_signed_debugger_cannot() {
    for (width, &predicate) in
        [8, 64].into_iter().flat_map(|width| Predicate::ALL.iter().map(move |it| (width, it)))
    {
        let meaning =
            |a: &Int, b: &Int| Some(Int::from_bool(predicate.accepts(a.compare(b, predicate.signedness()))));
        let is_salvaged = check(width, |lhs, rhs| (Op::compare(predicate, lhs, rhs), Type::BOOL), meaning);
        let is_unsigned = !predicate.is_equality() && predicate.signedness() == Signedness::Unsigned;
        assert_eq!(is_salvaged, width < 64 || !is_unsigned, "{predicate:?}");
    }
}

#[test]
fn conversions_are_redone_exactly() {
    for (op, from, to) in [
        (CastOp::ZExt, 1, 8),
        (CastOp::ZExt, 8, 64),
        (CastOp::SExt, 8, 32),
        (CastOp::Trunc, 64, 8),
        (CastOp::Trunc, 8, 1),
    ] {
        let meaning = |a: &Int, _: &Int| eval::int_cast(op, Flags::empty(), a, to).ok();
        assert!(check(from, |value, _| (Op::cast(op, value), Type::int(to)), meaning));
    }
}
