//! An exact evaluator for functions of integers, in which a call shows its argument and may never return.

use midge_ir::eval::{self, Fault};
use midge_ir::{Function, Int, Op, SecondaryMap, Value};

/// A run is cut short after this many blocks. The prover neither adds blocks nor skips them.
const MOST_BLOCKS: usize = 60;

/// A call and its argument, which is `None` if it is poison.
type Shown = (Value, Option<Int>);

/// What a run showed, and how it ended.
pub struct Trace {
    shown: Vec<Shown>,
    end: End,
}

#[derive(PartialEq)]
enum End {
    Returned,
    Undefined,
    CutShort,
}

impl Trace {
    pub fn of(function: &Function, arguments: &[Option<Int>]) -> Self {
        let mut run = Run { function, values: function.value_table(), shown: Vec::new() };
        for (&param, argument) in function.params().iter().zip(arguments) {
            run.values[param] = argument.clone();
        }
        let end = run.finish().unwrap_or(End::Undefined);
        Self { shown: run.shown, end }
    }

    /// Whether `other` is a refinement. Undefined behaviour does not excuse what was shown before it.
    pub fn allows(&self, other: &Self) -> bool {
        let agrees =
            |(own, other): (&Shown, &Shown)| own.0 == other.0 && (own.1.is_none() || own.1 == other.1);
        self.shown.len() <= other.shown.len()
            && self.shown.iter().zip(&other.shown).all(agrees)
            && match self.end {
                End::Returned => other.end == End::Returned && self.shown.len() == other.shown.len(),
                End::Undefined | End::CutShort => true,
            }
    }
}

struct Run<'a> {
    function: &'a Function,
    values: SecondaryMap<Value, Option<Int>>,
    shown: Vec<Shown>,
}

impl Run<'_> {
    fn finish(&mut self) -> Result<End, Fault> {
        let function = self.function;
        let (mut block, mut arriving) = (function.entry(), Vec::new());
        for _ in 0..MOST_BLOCKS {
            let mut way = 0;
            for inst in function.insts(block) {
                match *function.op(inst) {
                    Op::Phi { .. } | Op::Jump => {}
                    Op::Return { .. } => return Ok(End::Returned),
                    Op::Unreachable => return Ok(End::Undefined),
                    Op::Assume { condition } if self.get(condition)?.is_zero() => return Ok(End::Undefined),
                    Op::Assume { .. } => {}
                    Op::Branch { condition } => way = self.get(condition)?.is_zero().into(),
                    Op::Switch { value, cases } => {
                        let value = self.get(value).map(Some)?;
                        let case =
                            function.list(cases).iter().position(|&case| function.as_int(case) == value);
                        way = case.map_or(0, |at| at + 1);
                    }
                    Op::Call { operands, .. } => {
                        self.shown.push((inst, self.get(function.list(operands)[0]).ok()));
                    }
                    _ => match self.compute(inst) {
                        Err(Fault::Undefined) => return Ok(End::Undefined),
                        result => self.values[inst] = result.ok(),
                    },
                }
            }
            let edge = function.outgoing(block)[way];
            block = edge.block;
            let source = |phi| self.get(function.sources(phi)[edge.index as usize]).ok();
            arriving.extend(function.phis(block).map(|phi| (phi, source(phi))));
            arriving.drain(..).for_each(|(phi, value)| self.values[phi] = value);
        }
        Ok(End::CutShort)
    }

    fn get(&self, value: Value) -> Result<Int, Fault> {
        self.values[value].clone().or_else(|| self.function.as_int(value)).ok_or(Fault::Poison)
    }

    fn compute(&self, inst: Value) -> Result<Int, Fault> {
        let Some(width) = self.function.ty(inst).int_width() else {
            // A pair is worked out when its members are extracted.
            return Err(Fault::Poison);
        };
        match *self.function.op(inst) {
            Op::Binary { op, flags, lhs, rhs } if op.is_division() => {
                let divisor = self.get(rhs).map_err(|_| Fault::Undefined)?;
                // A dividend that is poison might be the one that overflows.
                let worst = Int::least(width, midge_ir::Signedness::Signed);
                let result = eval::int_binary(op, flags, &self.get(lhs).unwrap_or(worst), &divisor)?;
                self.get(lhs).and(Ok(result))
            }
            Op::Binary { op, flags, lhs, rhs } => {
                eval::int_binary(op, flags, &self.get(lhs)?, &self.get(rhs)?)
            }
            Op::Compare { predicate, flags, lhs, rhs } => {
                eval::int_compare(predicate, flags, &self.get(lhs)?, &self.get(rhs)?).map(Int::from_bool)
            }
            Op::Cast { op, flags, value } => eval::int_cast(op, flags, &self.get(value)?, width),
            Op::Select { condition, if_true, if_false, .. } => {
                self.get(if self.get(condition)?.is_zero() { if_false } else { if_true })
            }
            Op::Intrinsic { intrinsic, flags, arguments: [a, b, c] } => {
                eval::int_intrinsic(intrinsic, flags, [&self.get(a)?, &self.get(b)?, &self.get(c)?], width)
            }
            Op::ExtractValue { aggregate, index } => {
                let Op::Intrinsic { intrinsic, arguments: [a, b, _], .. } = *self.function.op(aggregate)
                else {
                    panic!("only checked arithmetic makes pairs");
                };
                let (op, signedness) = intrinsic.overflowing().unwrap();
                let (result, wrapped) = eval::int_overflowing(op, signedness, &self.get(a)?, &self.get(b)?);
                Ok(if index == 0 { result } else { Int::from_bool(wrapped) })
            }
            op => panic!("{op:?} is never written"),
        }
    }
}
