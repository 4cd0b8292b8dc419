//! A function's constants. Each has one value id, so equal constants are equal values.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::{
    Constant, ConstantId, ConstantKind, Function, Global, Int, Op, PrimaryMap, Type, Value, Word, spread_hash,
};

#[derive(Clone, Default)]
pub(super) struct Constants {
    /// The values that are constants, each with its hash.
    index: HashTable<(u32, Value)>,
    pub large: PrimaryMap<ConstantId, Constant>,
}

impl Constants {
    pub fn count(&self) -> usize {
        self.index.len()
    }

    /// Renumbers the index, and drops what `map` has no answer for.
    pub fn renumber(&mut self, map: impl Fn(Value) -> Option<Value>) {
        self.index.retain(|(_, value)| map(*value).map(|new| *value = new).is_some());
    }
}

impl Function {
    /// Makes room for `count` more constants.
    pub fn reserve_constants(&mut self, count: usize) {
        self.constants.index.reserve(count, |&(hash, _)| spread_hash(hash));
    }

    /// The value for a constant that `op` describes wholly, which is any but [`Op::Constant`].
    #[inline]
    pub fn simple_constant(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_constant() && !matches!(op, Op::Constant(_)));
        let payload = match op {
            Op::Int(word) => word.get(),
            Op::Global { global, offset } => u64::from(global.as_u32()) << 32 | u64::from(offset as u32),
            _ => 0,
        };
        let hash = FxBuildHasher.hash_one((payload, ty)) as u32;
        let same = |&(known, value): &(u32, Value)| known == hash && self.definitions[value] == (op, ty);
        match self.constants.index.find(spread_hash(hash), same) {
            Some(&(_, value)) => value,
            None => self.add_constant(hash, op, ty),
        }
    }

    fn add_constant(&mut self, hash: u32, op: Op, ty: Type) -> Value {
        let value = self.create(op, ty);
        self.constants.index.insert_unique(spread_hash(hash), (hash, value), |&(hash, _)| spread_hash(hash));
        value
    }

    /// The value for any constant.
    pub fn constant(&mut self, constant: impl Into<Constant>) -> Value {
        let constant = constant.into();
        let op = match constant.kind {
            ConstantKind::Int(ref int) if let (..=64, Some(bits)) = (int.width(), int.to_u64()) => {
                Op::Int(Word(bits))
            }
            ConstantKind::Global { global, offset } if let Ok(offset) = offset.try_into() => {
                Op::Global { global, offset }
            }
            ConstantKind::Zero => Op::Zero,
            ConstantKind::Undef => Op::Undef,
            ConstantKind::Poison => Op::Poison,
            _ => return self.large_constant(constant),
        };
        self.simple_constant(op, constant.ty)
    }

    fn large_constant(&mut self, constant: Constant) -> Value {
        let hash = FxBuildHasher.hash_one(&constant) as u32;
        let same = |&(known, value): &(u32, Value)| {
            known == hash
                && matches!(*self.op(value), Op::Constant(id) if self.constants.large[id] == constant)
        };
        if let Some(&(_, value)) = self.constants.index.find(spread_hash(hash), same) {
            return value;
        }
        let ty = constant.ty;
        let id = self.constants.large.push(constant);
        self.add_constant(hash, Op::Constant(id), ty)
    }

    /// The constant of the scalar integer type `ty` that `value` sign-extends or truncates to.
    #[inline]
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        match ty.int_width().expect("an integer constant has an integer type") {
            width @ ..=64 => {
                self.simple_constant(Op::Int(Word(value as u64 & (u64::MAX >> (64 - width)))), ty)
            }
            width => self.constant(Int::signed(width, value)),
        }
    }

    /// `true` or `false`.
    #[inline]
    pub fn bool(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    /// The constant of type `ty` whose bits are all zero.
    pub fn zero(&mut self, ty: Type) -> Value {
        self.constant(Constant::zero(ty))
    }

    /// `undef` of type `ty`.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.simple_constant(Op::Undef, ty)
    }

    /// `poison` of type `ty`.
    pub fn poison(&mut self, ty: Type) -> Value {
        self.simple_constant(Op::Poison, ty)
    }

    /// This function's value for the constant that is `value` in `other`.
    #[inline]
    pub fn import_constant(&mut self, other: &Self, value: Value) -> Value {
        match *other.op(value) {
            Op::Constant(id) => self.large_constant(other.constants.large[id].clone()),
            op => self.simple_constant(op, other.ty(value)),
        }
    }

    /// The constant behind an [`Op::Constant`].
    #[inline]
    pub fn constant_data(&self, id: ConstantId) -> &Constant {
        &self.constants.large[id]
    }

    /// The constants behind all of [`Op::Constant`]. One counts until [compaction](Self::compact) finds it unused.
    pub fn large_constants(&self) -> impl Iterator<Item = &Constant> {
        self.constants.large.values()
    }

    /// The constant that `value` is, if it is one.
    pub fn as_constant(&self, value: Value) -> Option<Constant> {
        let kind = match *self.op(value) {
            Op::Int(_) => ConstantKind::Int(self.as_int(value)?),
            Op::Global { global, offset } => ConstantKind::Global { global, offset: offset.into() },
            Op::Zero => ConstantKind::Zero,
            Op::Undef => ConstantKind::Undef,
            Op::Poison => ConstantKind::Poison,
            Op::Constant(id) => return Some(self.constant_data(id).clone()),
            _ => return None,
        };
        Some(Constant { ty: self.ty(value), kind })
    }

    /// The scalar integer that `value` is, if it is one.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<Int> {
        match *self.op(value) {
            Op::Int(word) => Some(Int::new(self.ty(value).int_width()?, word.get())),
            Op::Constant(id) => self.constant_data(id).as_int().cloned(),
            _ => None,
        }
    }

    /// The zero-extended bits of `value`, if it is an integer constant of at most 64 bits.
    #[inline]
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        match *self.op(value) {
            Op::Int(word) => Some(word.get()),
            _ => None,
        }
    }

    /// The global whose own address `value` is, if it is one.
    #[inline]
    pub fn as_global(&self, value: Value) -> Option<Global> {
        match *self.op(value) {
            Op::Global { global, offset: 0 } => Some(global),
            _ => None,
        }
    }

    /// The globals whose own addresses are among the constants, in no dependable order. One counts until
    /// [compaction](Self::compact) finds it unused.
    pub fn named_globals(&self) -> impl Iterator<Item = Global> {
        self.constants.index.iter().filter_map(|&(_, value)| self.as_global(value))
    }

    /// Calls `visit` on each global that the body's constants or its personality mention.
    ///
    /// A constant counts until [compaction](Self::compact) finds it unused.
    pub fn for_each_global(&self, mut visit: impl FnMut(Global)) {
        for (op, _) in self.definitions.values() {
            match *op {
                Op::Global { global, .. } => visit(global),
                Op::Constant(id) => self.constant_data(id).for_each_global(&mut visit),
                _ => {}
            }
        }
        self.personality.iter().for_each(|personality| personality.for_each_global(&mut visit));
    }
}
