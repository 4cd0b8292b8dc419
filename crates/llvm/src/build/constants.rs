//! Constant expressions.
//!
//! One that LLVM 22 has stays an expression. Any other is folded if its operands allow, and else computed by
//! instructions at the start of the function that uses it.

use std::sync::Arc;

use midge_ir::eval::{aggregate, fold};
use midge_ir::{
    BinaryOp, CastOp, Constant, ConstantKind, EntityRef, Expression, ExpressionOp, Flags, FloatPredicate,
    Module, Op, Predicate, Type, Types, Value,
};
use smallvec::SmallVec;

use super::address::{Index, constant_address};
use super::aggregates::{shuffle_type, vector_shape};
use super::{Builder, Result, check_type, fault, show};

/// What LLVM calls a constant.
#[derive(Clone)]
pub enum Term {
    Constant(Constant),
    /// One that only instructions can express.
    Computed(Arc<Computation>),
}

pub struct Computation {
    operator: Operator,
    operands: Vec<Term>,
    ty: Type,
}

/// The operation of a constant expression, in any version of LLVM that is read.
#[derive(Clone, Copy)]
pub enum Operator {
    /// A conversion to this type.
    Cast(CastOp, Type),
    Binary(BinaryOp, Flags),
    Negate,
    Compare(Predicate),
    FloatCompare(FloatPredicate),
    Select,
    ExtractElement,
    InsertElement,
    Shuffle,
    /// A `getelementptr` over this type. Its flags and its `inrange` are promises, and are dropped.
    Address(Type),
    /// The members of this type, which must fit it.
    Aggregate(Type),
}

pub fn expression(ty: Type, op: ExpressionOp, operands: impl Into<Box<[Constant]>>) -> Constant {
    Constant { ty, kind: ConstantKind::Expression(Arc::new(Expression { op, operands: operands.into() })) }
}

/// The array of `i8`, of type `ty`, that holds `bytes`.
pub fn byte_string(ty: Type, bytes: &[u8]) -> Constant {
    let is_zero = bytes.iter().all(|&byte| byte == 0);
    Constant { ty, kind: if is_zero { ConstantKind::Zero } else { ConstantKind::Bytes(bytes.into()) } }
}

impl From<Constant> for Term {
    #[inline]
    fn from(constant: Constant) -> Self {
        Self::Constant(constant)
    }
}

impl Term {
    #[inline]
    pub fn ty(&self) -> Type {
        match self {
            Self::Constant(constant) => constant.ty,
            Self::Computed(computation) => computation.ty,
        }
    }

    #[inline]
    pub fn as_constant(&self) -> Option<&Constant> {
        match self {
            Self::Constant(constant) => Some(constant),
            Self::Computed(_) => None,
        }
    }

    /// The constant, for the place `at`, where no instruction can stand.
    #[inline]
    pub fn into_constant(self, at: usize) -> Result<Constant> {
        match self {
            Self::Constant(constant) => Ok(constant),
            Self::Computed(computation) => {
                let keyword = computation.keyword();
                Err(fault(
                    at,
                    format!("this `{keyword}` is no constant, and so can only be an instruction's operand"),
                ))
            }
        }
    }

    /// The result of `operator`, which stands at `at`, on `operands`.
    pub fn apply(module: &Module, at: usize, operator: Operator, operands: Vec<Self>) -> Result<Self> {
        let (types, are_constants) =
            (&module.types, operands.iter().all(|term| term.as_constant().is_some()));
        let (ty, constant) = match operator {
            Operator::Aggregate(ty) if are_constants => {
                let members = operands.into_iter().map(|member| member.into_constant(at));
                return Ok(aggregate(types, ty, members.collect::<Result<_>>()?).into());
            }
            Operator::Address(source) => constant_address(module, at, source, &operands)?,
            _ => {
                let ty = operator.result_type(module, at, &operands)?;
                (ty, operator.evaluate(types, ty, &operands))
            }
        };
        match (constant, operator) {
            (Some(constant), _) => Ok(constant.into()),
            // In the entry block, a division might trap where the program would not have reached it.
            (None, Operator::Binary(op, _)) if op.is_division() => {
                Err(fault(at, format!("LLVM 15 to 22 have no `{}` of such constants", op.keyword())))
            }
            (None, _) => Ok(Self::Computed(Arc::new(Computation { operator, operands, ty }))),
        }
    }
}

impl Computation {
    /// The keyword of the innermost operation that is not a constant.
    fn keyword(&self) -> &'static str {
        let inner = self.operands.iter().find_map(|operand| match operand {
            Term::Computed(inner) => Some(inner.keyword()),
            Term::Constant(_) => None,
        });
        inner.unwrap_or(self.operator.keyword())
    }
}

impl Operator {
    fn keyword(self) -> &'static str {
        match self {
            Self::Cast(op, _) => op.keyword(),
            Self::Binary(op, _) => op.keyword(),
            Self::Negate => "fneg",
            Self::Compare(_) => "icmp",
            Self::FloatCompare(_) => "fcmp",
            Self::Select => "select",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::Shuffle => "shufflevector",
            Self::Address(_) => "getelementptr",
            Self::Aggregate(_) => "insertvalue",
        }
    }

    /// Checks the types of `operands`, on which folding relies, and gives that of the result.
    fn result_type(self, module: &Module, at: usize, operands: &[Term]) -> Result<Type> {
        let types = &module.types;
        let operands: SmallVec<[Type; 3]> = operands.iter().map(Term::ty).collect();
        let (lane, flags) = (|ty| types.lane(ty), |ty| types.with_lane(ty, Type::BOOL));
        Ok(match (self, &operands[..]) {
            (Self::Aggregate(ty), _) => ty,
            (Self::Cast(op, to), &[from]) if types.can_cast(op, from, to) => to,
            (Self::Cast(op, to), &[from]) => {
                let (from, to) = (show(module, from), show(module, to));
                return Err(fault(at, format!("`{}` cannot convert {from} to {to}", op.keyword())));
            }
            (Self::Binary(op, _), &[a, b]) if a == b && op.is_float() && lane(a).is_float() => a,
            (Self::Binary(op, _), &[a, b]) if a == b && !op.is_float() && lane(a).is_int() => a,
            (Self::Negate, &[a]) if lane(a).is_float() => a,
            (Self::Compare(_), &[a, b]) if a == b && (lane(a).is_int() || lane(a).is_pointer()) => flags(a),
            (Self::FloatCompare(_), &[a, b]) if a == b && lane(a).is_float() => flags(a),
            (Self::Select, &[condition, a, b]) if a == b && [Type::BOOL, flags(a)].contains(&condition) => a,
            (Self::ExtractElement, &[a, index]) if index.is_int() => vector_shape(module, at, a)?.element,
            (Self::InsertElement, &[a, element, index]) if index.is_int() => {
                check_type(module, at, element, vector_shape(module, at, a)?.element).map(|()| a)?
            }
            (Self::Shuffle, &[a, b, mask]) if a == b && lane(mask) == Type::I32 => {
                shuffle_type(module, at, a, mask)?
            }
            _ => return Err(fault(at, format!("this `{}` has the wrong operands", self.keyword()))),
        })
    }

    /// The constant, of type `ty`, that this gives on `operands`, if there is one.
    fn evaluate(self, types: &Types, ty: Type, operands: &[Term]) -> Option<Constant> {
        if let (Self::Shuffle, [vector, _, Term::Constant(Constant { kind: ConstantKind::Zero, .. })]) =
            (self, operands)
            && let Some(lane) = first_lane(vector)
        {
            return Some(aggregate(types, ty, vec![lane.clone()]));
        }
        let constants: Vec<_> =
            operands.iter().map(|term| term.as_constant().cloned()).collect::<Option<_>>()?;
        let folded = || {
            let op = self.op([0, 1, 2].map(Value::new))?;
            fold(types, &op, ty, |value| constants.get(value.index()).cloned())
        };
        let kept = match self {
            Self::Cast(CastOp::Bitcast, _) if constants[0].ty == ty => return constants.into_iter().next(),
            Self::Cast(op @ (CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr), _) => {
                return Some(expression(ty, ExpressionOp::Cast(op), constants));
            }
            Self::Cast(op @ (CastOp::Trunc | CastOp::Bitcast | CastOp::AddrSpaceCast), _) => {
                ExpressionOp::Cast(op)
            }
            Self::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor), flags) => {
                ExpressionOp::Binary(op, flags)
            }
            _ => return folded(),
        };
        let are_numbers = constants.iter().all(|constant| constant.as_int().is_some());
        are_numbers.then(folded).flatten().or_else(|| Some(expression(ty, kept, &constants[..])))
    }

    /// The one instruction that does this to as many of the operands as it takes, if there is one.
    fn op(self, [a, b, c]: [Value; 3]) -> Option<Op> {
        let flags = Flags::empty();
        Some(match self {
            Self::Cast(op, _) => Op::cast(op, a),
            // LLVM's own folding ignores the flags.
            Self::Binary(op, _) => Op::binary(op, a, b),
            Self::Negate => Op::Negate { flags, value: a },
            Self::Compare(predicate) => Op::compare(predicate, a, b),
            Self::FloatCompare(predicate) => Op::FloatCompare { predicate, flags, lhs: a, rhs: b },
            Self::Select => Op::select(a, b, c),
            Self::ExtractElement => Op::ExtractElement { vector: a, index: b },
            Self::InsertElement => Op::InsertElement { vector: a, element: b, index: c },
            Self::Shuffle => Op::Shuffle { lhs: a, rhs: b, mask: c },
            Self::Address(_) | Self::Aggregate(_) => return None,
        })
    }
}

/// The constant that `vector` inserts in its first lane. That is how LLVM spells the splat of a scalable vector.
fn first_lane(vector: &Term) -> Option<&Constant> {
    let Term::Computed(computation) = vector else { return None };
    match (computation.operator, &computation.operands[..]) {
        (Operator::InsertElement, [_, lane, index]) if index.as_constant()?.as_int()?.is_zero() => {
            lane.as_constant()
        }
        _ => None,
    }
}

impl Builder<'_> {
    /// The value of `term`.
    #[inline]
    pub fn term(&mut self, term: Term) -> Result<Value> {
        match term {
            Term::Constant(constant) => Ok(self.function.constant(constant)),
            Term::Computed(computation) => {
                let was_hoisting = std::mem::replace(&mut self.is_hoisting, true);
                let value = self.compute(&computation);
                self.is_hoisting = was_hoisting;
                value
            }
        }
    }

    fn compute(&mut self, &Computation { operator, ref operands, ty }: &Computation) -> Result<Value> {
        let values: Vec<_> =
            operands.iter().map(|operand| self.term(operand.clone())).collect::<Result<_>>()?;
        let op = match operator {
            Operator::Address(source) => {
                let mut chain = self.start_address(self.at, Flags::empty(), source, values[0])?;
                for (operand, &value) in operands.iter().zip(&values).skip(1) {
                    let index = Index::of(operand).unwrap_or(Index::Value(value));
                    self.add_index(&mut chain, self.at, operand.ty(), index)?;
                }
                self.end_address(chain).0
            }
            Operator::Aggregate(_) => return Ok(self.assemble(ty, &values)),
            _ => {
                let op = operator.op([0, 1, 2].map(|at| *values.get(at).unwrap_or(&values[0])));
                op.expect("every other operator is one instruction")
            }
        };
        Ok(self.emit(op, ty))
    }

    /// The aggregate or vector of type `ty` with these members.
    fn assemble(&mut self, ty: Type, members: &[Value]) -> Value {
        members.iter().zip(0..).fold(self.function.poison(ty), |whole, (&element, index)| {
            let op = if ty.is_vector() {
                Op::InsertElement {
                    vector: whole,
                    element,
                    index: self.function.int(Type::I32, index.into()),
                }
            } else {
                Op::InsertValue { aggregate: whole, element, index }
            };
            self.emit(op, ty)
        })
    }
}
