//! Addresses, stack slots, memory accesses and atomic orderings.

use midge_ir::AtomicOrdering::{self, Acquire, AcquireRelease, Monotonic, Release, Unordered};
use midge_ir::{Access, AtomicOp, Flags, Op, SlotKind, SyncScope, Type, Value};

use super::types::{self, Class, check_flags};
use super::{Check, Verifier};

impl Verifier<'_> {
    pub(super) fn check_address(
        &self,
        flags: Flags,
        base: Value,
        index: Option<Value>,
        scale: u32,
        result: Type,
    ) -> Check {
        let (base, index) = (self.ty(base), index.map(|index| self.ty(index)));
        self.expect_class("the base of 'getelementptr'", base, Class::Pointers)?;
        ensure!(index.is_some() == (scale != 0), "an address must have a scale exactly when it has an index");
        if let Some(index) = index {
            self.expect_type("the index of an address", self.types.lane(index), self.types.index_type(base))?;
        }
        match index.filter(|index| index.is_vector()) {
            Some(indices) => {
                let fits = |ty| types::same_shape(self.types, ty, indices);
                ensure!(
                    (base.is_pointer() || fits(base)) && fits(result),
                    "the vectors of 'getelementptr' must have the same number of lanes"
                );
                self.expect_result(self.types.lane(result), self.types.lane(base))?;
            }
            None => self.expect_result(result, base)?,
        }
        ensure!(
            flags.contains(Flags::NSW) || !flags.contains(Flags::IN_BOUNDS),
            "'inbounds' must come with 'nusw'"
        );
        check_flags("getelementptr", flags, Flags::NO_WRAP | Flags::IN_BOUNDS)
    }

    #[inline]
    pub(super) fn check_alloca(&self, element: Type, count: Value, kind: SlotKind, result: Type) -> Check {
        self.expect_class("what 'alloca' allocates", element, Class::Sized)?;
        self.expect_class("the element count of 'alloca'", self.ty(count), Class::Integer)?;
        ensure!(
            kind != SlotKind::SwiftError || (element.is_pointer() && self.function.as_u64(count) == Some(1)),
            "a swifterror 'alloca' must hold one pointer"
        );
        self.expect_class("the result of 'alloca'", result, Class::Pointer)
    }

    #[inline]
    pub(super) fn check_lifetime(&self, slot: Value) -> Check {
        ensure!(
            matches!(self.function.op(slot), Op::Alloca { .. } | Op::Poison) && self.ty(slot).is_pointer(),
            "'llvm.lifetime.start' and 'end' can only be used on an 'alloca' or poison"
        );
        Ok(())
    }

    /// Checks the bytes that a copy or a fill writes.
    pub(super) fn check_region(&self, destination: Value, length: Value) -> Check {
        self.expect_class("the destination", self.ty(destination), Class::Pointer)?;
        self.expect_class("the length", self.ty(length), Class::Integer)
    }

    #[inline]
    pub(super) fn check_load(&self, address: Value, ty: Type, access: Access) -> Check {
        forbid("a 'load'", access.ordering, &[Release, AcquireRelease])?;
        self.check_access(address, ty, access)
    }

    #[inline]
    pub(super) fn check_store(&self, address: Value, value: Value, access: Access) -> Check {
        forbid("a 'store'", access.ordering, &[Acquire, AcquireRelease])?;
        self.check_access(address, self.ty(value), access)
    }

    pub(super) fn check_fence(access: Access) -> Check {
        require("a 'fence'", access, &[Unordered, Monotonic])
    }

    pub(super) fn check_atomic_update(
        &self,
        op: AtomicOp,
        address: Value,
        value: Value,
        access: Access,
    ) -> Check {
        use AtomicOp::{Exchange, FAdd, FMax, FMaximum, FMin, FMinimum, FSub};
        let ty = self.ty(value);
        let fits = match op {
            Exchange => ty.is_scalar(),
            FAdd | FSub | FMax | FMin | FMaximum | FMinimum => Class::Floats.contains(self.types, ty),
            _ => ty.is_int(),
        };
        ensure!(fits, "'atomicrmw {}' cannot work on '{}'", op.keyword(), self.show(ty));
        require("an 'atomicrmw'", access, &[Unordered])?;
        self.check_access(address, ty, access)
    }

    pub(super) fn check_compare_exchange(
        &self,
        address: Value,
        [expected, replacement]: [Value; 2],
        access: Access,
        failure: AtomicOrdering,
        result: Type,
    ) -> Check {
        let ty = self.ty(expected);
        ensure!(ty.is_int() || ty.is_pointer(), "'cmpxchg' cannot work on '{}'", self.show(ty));
        self.expect_type("the new value of 'cmpxchg'", self.ty(replacement), ty)?;
        ensure!(types::is_flagged(self.types, result, ty), "'cmpxchg' must yield the old value and an 'i1'");
        require("a 'cmpxchg'", access, &[Unordered])?;
        forbid("the failure of 'cmpxchg'", Some(failure), &[Unordered, Release, AcquireRelease])?;
        self.check_access(address, ty, access)
    }

    #[inline(always)]
    fn check_access(&self, address: Value, ty: Type, access: Access) -> Check {
        self.expect_class("the address", self.ty(address), Class::Pointer)?;
        self.expect_class("a value in memory", ty, Class::Sized)?;
        if access.ordering.is_none() {
            ensure!(access.scope == SyncScope::default(), "only an atomic access can have a 'syncscope'");
        } else {
            ensure!(
                self.types.bits(ty).is_some_and(|bits| bits >= 8 && bits.is_power_of_two()),
                "an atomic access needs a scalar or vector whose size is a power of two bytes, not '{}'",
                self.show(ty)
            );
        }
        Ok(())
    }
}

#[inline]
fn forbid(what: &str, ordering: Option<AtomicOrdering>, forbidden: &[AtomicOrdering]) -> Check {
    match ordering.filter(|ordering| forbidden.contains(ordering)) {
        Some(ordering) => fail!("{what} cannot have '{}' ordering", ordering.keyword()),
        None => Ok(()),
    }
}

/// Requires an ordering, and one that is not `forbidden`.
fn require(what: &str, access: Access, forbidden: &[AtomicOrdering]) -> Check {
    ensure!(access.ordering.is_some(), "{what} needs an ordering");
    forbid(what, access.ordering, forbidden)
}
