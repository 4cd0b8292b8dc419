//! Lookup tables, which start as vectors and end as globals.
//!
//! A pass cannot add a global, since threads share the module. So it writes a lookup as a lane of a constant
//! vector, after an assumption that the lane exists. That is ordinary IR, and a later step moves it to memory.

use midge_ir::{Access, Constant, Flags, Function, Module, Op, Predicate, Type, Value, eval};

use crate::{edit, require};

/// A lookup in a constant vector that can be a load from an array instead.
#[derive(Debug)]
pub struct Table {
    lookup: Value,
    assumption: Value,
    /// The array.
    pub contents: Constant,
}

impl Table {
    /// Inserts a lookup in the vector `entries`, which has `count` lanes of type `ty`, before `anchor`.
    pub(super) fn look_up(
        function: &mut Function,
        anchor: Value,
        entries: Constant,
        index: Value,
        count: u64,
        ty: Type,
    ) -> Value {
        let (vector, count) = (function.constant(entries), function.int(function.ty(index), count as i64));
        let condition = function.insert_op(anchor, Op::compare(Predicate::Ult, index, count), Type::BOOL);
        function.insert_op(anchor, Op::Assume { condition }, Type::VOID);
        function.insert_op(anchor, Op::ExtractElement { vector, index }, ty)
    }

    /// The table that `lookup` reads, if it is such a lookup.
    #[inline]
    pub fn read_by(function: &Function, module: &Module, lookup: Value) -> Option<Self> {
        let Op::ExtractElement { vector, index } = *function.op(lookup) else { return None };
        let (types, assumption) = (&module.types, function.previous_inst(lookup)?);
        let Op::Assume { condition } = *function.op(assumption) else { return None };
        let Op::Compare { predicate: Predicate::Ult, lhs, rhs, .. } = *function.op(condition) else {
            return None;
        };
        let (vector, count) = (function.as_constant(vector)?, function.as_u64(rhs)?);
        let is_index = lhs == index && function.ty(index) == types.index_type(Type::POINTER);
        require(is_index && types.member_count(vector.ty) == Some(count))?;
        let entries = (0..count).map(|at| vector.member(types, at)).collect::<Option<_>>()?;
        let contents = eval::aggregate(types, types.array(function.ty(lookup), count), entries);
        Some(Self { lookup, assumption, contents })
    }

    /// Makes the lookup a load from `base`, the address of a global that holds [`Self::contents`]. This leaves dead code.
    pub fn load_from(&self, function: &mut Function, module: &Module, base: Constant) {
        let Op::ExtractElement { index, .. } = *function.op(self.lookup) else { return };
        let (ty, base) = (function.ty(self.lookup), function.constant(base));
        let scale = module.types.size(ty).expect("a lane has a size") as u32;
        let flags = Flags::IN_BOUNDS | Flags::NO_WRAP;
        let address = Op::Address { flags, base, index: index.into(), scale, offset: 0 };
        let address = function.insert_op(self.lookup, address, Type::POINTER);
        edit::change_op(
            function,
            self.lookup,
            Op::Load { address, access: Access::plain(module.types.align(ty)) },
        );
        function.remove(self.assumption);
    }
}
