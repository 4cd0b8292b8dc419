//! Converts between the front end's values and those that the [C convention](crate::abi) passes.
//!
//! Pieces are made with shifts, and not through memory, which would leave the upper bits of a `bool` unspecified.

use midge_ir::{BinaryOp, CastOp, Op, Signedness, Type, Value};

use super::{FunctionBuilder, Slot};
use crate::abi::{self, Mode, Passed, Piece};

impl FunctionBuilder<'_> {
    /// The arguments of the lowered call that stand for `value`.
    pub(super) fn lower_argument(&mut self, passed: &Passed, value: Value) -> Vec<Value> {
        match &passed.mode {
            Mode::Whole => vec![value],
            Mode::Pieces(pieces) => self.split(pieces, value),
            Mode::Array(pieces) => vec![self.split_into_array(pieces, value)],
            Mode::Memory(_) => {
                let copy =
                    self.add_aligned_slot(passed.ty, abi::stack_align(&self.module().types, passed.ty));
                self.store(copy.into(), value);
                vec![copy.address]
            }
        }
    }

    /// The value for which the next of the lowered `params` stand.
    pub(super) fn receive_parameter(
        &mut self,
        passed: &Passed,
        params: &mut impl Iterator<Item = Value>,
    ) -> Value {
        let mut next = || params.next().expect("the signature was lowered from these parameters");
        match &passed.mode {
            Mode::Whole => next(),
            Mode::Pieces(pieces) => {
                self.join(passed.ty, pieces, &pieces.iter().map(|_| next()).collect::<Vec<_>>())
            }
            Mode::Array(pieces) => self.receive_pieces(passed.ty, pieces, next()),
            Mode::Memory(_) => self.load(Slot::at(next(), passed.ty).into()),
        }
    }

    /// What the lowered function returns, if anything, to give `value` as its result.
    pub(super) fn lower_result(&mut self, value: Value) -> Option<Value> {
        let Passed { ty, mode } = self.result.clone();
        match mode {
            Mode::Whole => Some(value),
            Mode::Pieces(pieces) => match self.split(&pieces, value)[..] {
                [] => None,
                [only] => Some(only),
                ref all => {
                    let tuple = abi::returned_type(&self.module().types, &pieces);
                    Some(self.assemble(tuple, &mut all.iter().copied()))
                }
            },
            Mode::Array(pieces) => Some(self.split_into_array(&pieces, value)),
            Mode::Memory(_) => {
                self.store(Slot::at(self.function.params()[0], ty).into(), value);
                None
            }
        }
    }

    /// The value of type `ty` whose `pieces` are the members of `whole`, or are that itself.
    pub(super) fn receive_pieces(&mut self, ty: Type, pieces: &[Piece], whole: Value) -> Value {
        let mut values = Vec::new();
        if !pieces.is_empty() {
            self.take_apart(whole, &mut values);
        }
        self.join(ty, pieces, &values)
    }

    /// The value of each of the `pieces` of `aggregate`.
    fn split(&mut self, pieces: &[Piece], aggregate: Value) -> Vec<Value> {
        let mut scalars = Vec::new();
        self.take_apart(aggregate, &mut scalars);
        let mut scalars = scalars.into_iter();
        pieces.iter().map(|piece| self.pack(piece, &mut scalars)).collect()
    }

    fn split_into_array(&mut self, pieces: &[Piece], aggregate: Value) -> Value {
        let values = self.split(pieces, aggregate);
        self.assemble(abi::array_of(&self.module().types, pieces), &mut values.into_iter())
    }

    /// The aggregate of type `ty` whose `pieces` have these `values`.
    fn join(&mut self, ty: Type, pieces: &[Piece], values: &[Value]) -> Value {
        let scalars: Vec<_> =
            pieces.iter().zip(values).flat_map(|(piece, &value)| self.unpack(piece, value)).collect();
        self.assemble(ty, &mut scalars.into_iter())
    }

    /// Adds to `leaves` all that lies in `value` and is not an aggregate.
    fn take_apart(&mut self, value: Value, leaves: &mut Vec<Value>) {
        let ty = self.function.ty(value);
        if !ty.is_aggregate() {
            return leaves.push(value);
        }
        for (index, ty, _) in abi::members(&self.module().types, ty) {
            let member = self.emit(Op::ExtractValue { aggregate: value, index }, ty);
            self.take_apart(member, leaves);
        }
    }

    /// The opposite of [`Self::take_apart`].
    fn assemble(&mut self, ty: Type, leaves: &mut impl Iterator<Item = Value>) -> Value {
        if !ty.is_aggregate() {
            return leaves.next().expect("there is a value for each leaf");
        }
        let mut aggregate = self.function.zero(ty);
        for (index, member, _) in abi::members(&self.module().types, ty) {
            let element = self.assemble(member, leaves);
            aggregate = self.emit(Op::InsertValue { aggregate, element, index }, ty);
        }
        aggregate
    }

    /// The value of `piece`, whose members are the next of `scalars`.
    fn pack(&mut self, piece: &Piece, scalars: &mut impl Iterator<Item = Value>) -> Value {
        let mut packed = self.function.zero(piece.ty);
        for (lane, (&(ty, offset), scalar)) in piece.members.iter().zip(scalars).enumerate() {
            packed = if ty == piece.ty {
                scalar
            } else if ty.is_vector() && piece.ty.is_vector() {
                self.reinterpret(scalar, piece.ty)
            } else if piece.ty.is_vector() {
                let index = self.function.int(Type::I32, lane as i64);
                self.emit(Op::InsertElement { vector: packed, element: scalar, index }, piece.ty)
            } else {
                // One member that is poison, or was never assigned, must not spoil the others.
                let frozen = self.emit(Op::Freeze { value: scalar }, ty);
                let bits = self.reinterpret(frozen, self.bits_type(ty));
                let wide = self.resize(bits, piece.ty);
                let shifted = self.shift(BinaryOp::Shl, wide, offset);
                self.emit(Op::binary(BinaryOp::Or, packed, shifted), piece.ty)
            };
        }
        packed
    }

    /// The members of `piece`, whose value is `packed`.
    fn unpack(&mut self, piece: &Piece, packed: Value) -> Vec<Value> {
        let member = |(lane, &(ty, offset)): (usize, &(Type, u64))| {
            if ty == piece.ty {
                packed
            } else if ty.is_vector() && piece.ty.is_vector() {
                self.reinterpret(packed, ty)
            } else if piece.ty.is_vector() {
                let index = self.function.int(Type::I32, lane as i64);
                self.emit(Op::ExtractElement { vector: packed, index }, ty)
            } else {
                let shifted = self.shift(BinaryOp::LShr, packed, offset);
                let bits = self.resize(shifted, self.bits_type(ty));
                self.reinterpret(bits, ty)
            }
        };
        piece.members.iter().enumerate().map(member).collect()
    }

    /// The integer type that is as wide as the scalar or vector `ty`.
    fn bits_type(&self, ty: Type) -> Type {
        Type::int(self.module().types.bits(ty).expect("a member has a size") as u32)
    }

    fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        let op = match self.function.ty(value) {
            from if from == to => return value,
            from if from.is_pointer() => CastOp::PtrToInt,
            _ if to.is_pointer() => CastOp::IntToPtr,
            _ => CastOp::Bitcast,
        };
        self.emit(Op::cast(op, value), to)
    }

    fn resize(&mut self, value: Value, to: Type) -> Value {
        self.cast(value, to, Signedness::Unsigned).expect("an integer converts to any other")
    }

    fn shift(&mut self, op: BinaryOp, value: Value, bytes: u64) -> Value {
        let ty = self.function.ty(value);
        let amount = self.function.int(ty, 8 * bytes as i64);
        self.emit(Op::binary(op, value, amount), ty)
    }
}
