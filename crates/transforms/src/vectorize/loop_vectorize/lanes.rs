//! Making vector instructions: splats, shuffles and folds.

use midge_ir::{
    Access, Align, Block, CastOp, Constant, ConstantKind, Function, Int, Module, Op, Signedness, Type, Value,
};

use super::graph::Kind;
use crate::loops::Expander;

/// Adds instructions before the terminator of one block at a time.
pub(super) struct Builder<'a> {
    pub function: &'a mut Function,
    pub module: &'a Module,
    pub block: Block,
}

impl Builder<'_> {
    /// An expander for the end of the block.
    pub fn expander(&mut self) -> Expander<'_> {
        let anchor = self.function.terminator(self.block);
        Expander::new(self.function, self.module, anchor)
    }

    /// Runs `build` at the end of another block.
    pub fn within<T>(&mut self, block: Block, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.block, block);
        let built = build(self);
        self.block = outer;
        built
    }

    /// The value of the pure operation `op`.
    pub fn emit(&mut self, op: Op, ty: Type) -> Value {
        self.expander().emit(op, ty)
    }

    /// Applies `kind` to two values of the result's type.
    pub fn combine(&mut self, kind: Kind, lhs: Value, rhs: Value) -> Value {
        self.emit(kind.applied_to(&[lhs, rhs]), self.function.ty(lhs))
    }

    /// A plain load.
    pub fn load(&mut self, address: Value, ty: Type, align: Align) -> Value {
        let load = Op::Load { address, access: Access::plain(align) };
        self.function.insert_op(self.function.terminator(self.block), load, ty)
    }

    /// A plain store.
    pub fn store(&mut self, address: Value, value: Value, align: Align) {
        let store = Op::Store { address, value, access: Access::plain(align) };
        self.function.insert_op(self.function.terminator(self.block), store, Type::VOID);
    }

    /// A phi with two sources.
    pub fn phi(&mut self, first: Value, second: Value) -> Value {
        let phi = self.function.create_phi(self.block, self.function.ty(first));
        [first, second].into_iter().for_each(|source| self.function.push_source(phi, source));
        phi
    }

    /// A phi of a loop, for [`Self::close_phi`] to finish. Till then its next value is unknown, and not missing: the
    /// algebraic rules would take a phi with one source to be that source.
    pub fn open_phi(&mut self, first: Value) -> Value {
        let unknown = self.function.create(Op::Vacant, self.function.ty(first));
        self.phi(first, unknown)
    }

    /// Gives an [open](Self::open_phi) phi its value along the back edge.
    pub fn close_phi(&mut self, phi: Value, next: Value) {
        self.function.sources_mut(phi)[1] = next;
    }

    /// The number of lanes in `vector`.
    pub fn lanes(&self, vector: Value) -> u32 {
        self.module.types.as_vector(self.function.ty(vector)).expect("it is a vector").lanes
    }

    /// The type of a lane of `vector`.
    pub fn lane_type(&self, vector: Value) -> Type {
        self.module.types.lane(self.function.ty(vector))
    }

    /// The constant vector of the integer type `lane` that holds `numbers`, with poison for `None`.
    pub fn numbers(&mut self, lane: Type, numbers: impl Iterator<Item = Option<u32>>) -> Value {
        let width = self.module.types.scalar_bits(lane);
        let member = |number: Option<u32>| {
            number.map_or(Constant::poison(lane), |number| Int::signed(width, number.into()).into())
        };
        let members: Vec<_> = numbers.map(member).collect();
        let ty = self.module.types.vector(lane, members.len() as u32);
        self.function.constant(midge_ir::eval::aggregate(&self.module.types, ty, members))
    }

    /// `scalar` in every lane.
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.module.types.vector(self.function.ty(scalar), lanes);
        match self.function.as_constant(scalar) {
            Some(lane) if lane == Constant::zero(lane.ty) => self.function.zero(ty),
            Some(lane @ Constant { kind: ConstantKind::Int(_) | ConstantKind::Float(_), .. }) => {
                self.function.constant(Constant { ty, kind: ConstantKind::Splat(lane.into()) })
            }
            _ => {
                let (lhs, mask) =
                    (self.alone_in(scalar, 0, lanes), self.module.types.vector(Type::I32, lanes));
                let (rhs, mask) = (self.function.poison(ty), self.function.zero(mask));
                self.emit(Op::Shuffle { lhs, rhs, mask }, ty)
            }
        }
    }

    /// A vector of poison, but for `scalar` in one lane.
    pub fn alone_in(&mut self, scalar: Value, lane: u32, lanes: u32) -> Value {
        let empty = self.function.poison(self.module.types.vector(self.function.ty(scalar), lanes));
        self.insert(empty, lane, scalar)
    }

    /// `vector` with one lane replaced.
    pub fn insert(&mut self, vector: Value, lane: u32, element: Value) -> Value {
        let index = self.function.int(Type::I64, lane.into());
        self.emit(Op::InsertElement { vector, element, index }, self.function.ty(vector))
    }

    /// One lane of `vector`.
    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.function.int(Type::I64, lane.into());
        self.emit(Op::ExtractElement { vector, index }, self.lane_type(vector))
    }

    /// The lanes that `picks` names, counting through `lhs` and then `rhs`.
    pub fn shuffle(
        &mut self,
        lhs: Value,
        rhs: Value,
        picks: impl Iterator<Item = impl Into<Option<u32>>>,
    ) -> Value {
        let mask = self.numbers(Type::I32, picks.map(Into::into));
        let ty = self.module.types.vector(self.lane_type(lhs), self.lanes(mask));
        self.emit(Op::Shuffle { lhs, rhs, mask }, ty)
    }

    /// The lanes of `vector` that `picks` names.
    pub fn pick(
        &mut self,
        vector: Value,
        picks: impl Iterator<Item = impl Into<Option<u32>>> + Clone,
    ) -> Value {
        if picks.clone().map(Into::into).eq((0..self.lanes(vector)).map(Some)) {
            return vector;
        }
        let unused = self.function.poison(self.function.ty(vector));
        self.shuffle(vector, unused, picks)
    }

    /// `vector`, cut into pieces of `lanes` each.
    pub fn cut(&mut self, vector: Value, lanes: u32) -> Vec<Value> {
        (0..self.lanes(vector) / lanes).map(|at| self.pick(vector, at * lanes..(at + 1) * lanes)).collect()
    }

    /// Vectors of one type, end to end. Poison fills them up to a power of two.
    pub fn concatenate(&mut self, pieces: &[Value]) -> Value {
        let mut pieces = pieces.to_vec();
        while pieces.len() > 1 {
            let (both, filler) =
                (0..2 * self.lanes(pieces[0]), self.function.poison(self.function.ty(pieces[0])));
            let join = |pair: &[Value]| self.shuffle(pair[0], *pair.get(1).unwrap_or(&filler), both.clone());
            pieces = pieces.chunks(2).map(join).collect();
        }
        pieces[0]
    }

    /// An integer vector with lanes of `width` bits: truncated, or extended as `signedness` says.
    pub fn resize(&mut self, vector: Value, width: u32, signedness: Signedness) -> Value {
        let op = match (self.lane_type(vector).int_width().unwrap_or(width).cmp(&width), signedness) {
            (std::cmp::Ordering::Equal, _) => return vector,
            (std::cmp::Ordering::Greater, _) => CastOp::Trunc,
            (_, Signedness::Signed) => CastOp::SExt,
            (_, Signedness::Unsigned) => CastOp::ZExt,
        };
        self.emit(Op::cast(op, vector), self.module.types.vector(Type::int(width), self.lanes(vector)))
    }

    /// The two halves of `vector`, combined.
    pub fn halve(&mut self, combine: Kind, vector: Value) -> Value {
        let halves = self.cut(vector, self.lanes(vector) / 2);
        self.combine(combine, halves[0], halves[1])
    }

    /// All the lanes of `vector`, combined. The back end knows this form, in which the length stays the same.
    pub fn reduce(&mut self, combine: Kind, mut vector: Value) -> Value {
        let lanes = self.lanes(vector);
        for half in (0..lanes.ilog2()).rev().map(|power| 1 << power) {
            let upper = self.pick(vector, (0..lanes).map(|lane| (lane < half).then_some(half + lane)));
            vector = self.combine(combine, vector, upper);
        }
        self.extract(vector, 0)
    }
}
