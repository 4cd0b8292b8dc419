//! Alias analysis: whether two accesses may touch the same bytes.
//!
//! An address is taken apart into the objects that it may point into and its place there. Accesses are apart if
//! their objects are distinct, their places are, or their types or scopes are. A *local* object is a stack slot, a `noalias`
//! argument or a fresh allocation. It is *private* until its address is stored, returned or given away: till then,
//! only addresses visibly derived from it can reach it.
//!
//! Type tags say less than the other reasons do: only that a load cannot see an earlier store. A store may give
//! allocated memory a new type, so it can overwrite bytes of any type. [`Aliases::may_clobber`] and
//! [`Aliases::may_read`] are therefore for forwarding, and whatever changes the order of accesses asks
//! [`Aliases::can_move`].
//!
//! A query takes constant time, after one scan of the function for points-to sets and one for escapes.

mod dereferenceable;
mod escape;
mod extent;
mod points_to;
mod scopes;
mod types;

use std::cell::{Cell, Ref, RefCell};

use midge_ir::{
    AttachmentsId, Attribute, Function, GlobalKind, KnownAttachment, Module, Op, PointeeRole, Region, Touch,
    Value, Version,
};

pub use dereferenceable::is_sanitised;
pub use extent::{Extent, Index, Object, Place};
pub use points_to::{Objects, PointsTo};
pub use scopes::AliasScope;

use crate::values::evident;
use crate::{CallEffects, for_each_pointer_use};
use escape::Escapes;
use points_to::is_merge;
use types::tags_may_alias;

/// The most bytes in C's `errno`.
const ERRNO_SIZE: u64 = 4;

/// How an access moves past another instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Motion {
    /// A load that ran after the instruction comes to run before it.
    HoistLoad,
    /// A load that ran before the instruction comes to run after it.
    SinkLoad,
    /// A store that ran after the instruction comes to run before it.
    HoistStore,
    /// A store that ran before the instruction comes to run after it.
    SinkStore,
}

/// Whether type tags can keep two accesses apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tags {
    /// They can, because the first access is a write and the second a read.
    Count,
    Ignored,
}

/// What the metadata of two accesses says.
#[derive(Clone, Copy)]
struct Verdict {
    differ_in_type: bool,
    differ_in_scope: bool,
}

/// Answers questions about the memory of one function. It stays right while the function is optimised, but knows
/// little of new instructions. After a sweep, or when asked about another function, it scans again.
pub struct Aliases<'a> {
    module: &'a Module,
    points_to: Scan<PointsTo>,
    escapes: Scan<Escapes>,
    /// A cache of the verdicts on pairs of attachments. An unused entry holds the verdict for two accesses without
    /// metadata.
    verdicts: [Cell<([AttachmentsId; 2], Verdict)>; 32],
}

impl<'a> Aliases<'a> {
    /// Costs nothing until the first question that needs a scan.
    pub fn new(module: &'a Module) -> Self {
        const ALIKE: Verdict = Verdict { differ_in_type: false, differ_in_scope: false };
        let verdicts = [const { Cell::new(([AttachmentsId::NONE; 2], ALIKE)) }; _];
        Self { module, points_to: Scan::default(), escapes: Scan::default(), verdicts }
    }

    /// The module that the function is in.
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// Whether the two extents may share a byte. A value that both mention must be the same in both.
    pub fn may_alias(&self, function: &Function, a: &Extent, b: &Extent) -> bool {
        self.reaches(function, a, Touch::all(), b, Tags::Ignored)
    }

    /// Whether a write to `written` may change what a later load of `extent` reads.
    #[inline]
    pub fn may_overwrite(&self, function: &Function, written: &Extent, extent: &Extent) -> bool {
        self.reaches(function, written, Touch::WRITE, extent, Tags::Count)
    }

    /// Whether an access to `extent` may move past `inst` as `motion` says, as far as the contents of memory go.
    pub fn can_move(&self, function: &Function, extent: &Extent, motion: Motion, inst: Value) -> bool {
        let touches = |touch, tags| self.may_touch(function, inst, touch, extent, tags);
        !match motion {
            Motion::HoistLoad => self.may_clobber(function, inst, extent),
            Motion::SinkLoad => {
                !self.is_immutable(function, extent.object) && touches(Touch::WRITE, Tags::Ignored)
            }
            Motion::HoistStore => touches(Touch::WRITE, Tags::Ignored) || touches(Touch::READ, Tags::Ignored),
            Motion::SinkStore => {
                touches(Touch::WRITE, Tags::Ignored) || self.may_read(function, inst, extent)
            }
        }
    }

    /// Whether a read or write (`touch`) of `accessed` may overlap `extent`.
    #[inline]
    fn reaches(
        &self,
        function: &Function,
        accessed: &Extent,
        touch: Touch,
        extent: &Extent,
        tags: Tags,
    ) -> bool {
        if let (Some(distance), Some(first), Some(second)) =
            (accessed.place.distance_to(&extent.place), accessed.size, extent.size)
        {
            let (gap, (lower, upper)) =
                (distance.unsigned_abs(), if distance < 0 { (second, first) } else { (first, second) });
            // With narrow pointers, the upper access may wrap around to the lower.
            let last = i128::from(gap) + i128::from(upper) - 1;
            return u64::from(gap) < lower
                || extent
                    .place
                    .start
                    .pointer_type(self.module, function)
                    .is_none_or(|ty| !self.module.types.can_index(ty, last));
        }
        if accessed.notes != extent.notes && self.are_kept_apart(accessed.notes, extent.notes, tags) {
            return false;
        }
        if accessed.object == extent.object {
            return extent.object == Object::Unknown
                || !accessed.is_always_apart(self.module, function, extent);
        }
        self.any_object(function, extent.object, |object| {
            !(touch == Touch::WRITE && self.is_immutable(function, object))
                && self.any_object(function, accessed.object, |other| {
                    object == other
                        || !self.excludes(function, object, other, touch)
                            && !self.excludes(function, other, object, Touch::all())
                })
        })
    }

    /// Whether the metadata of two accesses says that they miss each other.
    #[inline]
    fn are_kept_apart(&self, a: AttachmentsId, b: AttachmentsId, tags: Tags) -> bool {
        let metadata = &self.module.metadata;
        let tag = |notes| metadata.attached(notes, KnownAttachment::Tbaa);
        let place = &self.verdicts[(a.as_u32() as usize * 7 + b.as_u32() as usize) % self.verdicts.len()];
        if place.get().0 != [a, b] {
            let differ_in_type = tag(a).zip(tag(b)).is_some_and(|(a, b)| !tags_may_alias(metadata, a, b));
            place.set((
                [a, b],
                Verdict { differ_in_type, differ_in_scope: scopes::are_apart(metadata, a, b) },
            ));
        }
        let (_, verdict) = place.get();
        verdict.differ_in_scope || verdict.differ_in_type && tags == Tags::Count
    }

    /// Whether `inst` may change what a later load of `extent` reads.
    pub fn may_clobber(&self, function: &Function, inst: Value, extent: &Extent) -> bool {
        !self.is_immutable(function, extent.object)
            && self.may_touch(function, inst, Touch::WRITE, extent, Tags::Count)
    }

    /// Whether `inst` may read what an earlier store to `extent` wrote, or let another thread do so. Leaving the function does not count.
    pub fn may_read(&self, function: &Function, inst: Value, extent: &Extent) -> bool {
        self.may_touch(function, inst, Touch::READ, extent, Tags::Count)
    }

    #[inline]
    fn may_touch(&self, function: &Function, inst: Value, touch: Touch, extent: &Extent, tags: Tags) -> bool {
        let module = self.module;
        let reaches = |address, size| {
            self.reaches(function, &Extent::new(function, address, size), touch, extent, tags)
        };
        let shared = || {
            self.any_object(function, extent.object, |object| self.is_shared(function, object, touch, inst))
        };
        match *function.op(inst) {
            Op::Load { access, .. } | Op::Store { access, .. } => {
                let is_store = matches!(function.op(inst), Op::Store { .. });
                is_store == (touch == Touch::WRITE)
                    && Extent::of_access(module, function, inst)
                        .is_none_or(|accessed| self.reaches(function, &accessed, touch, extent, tags))
                    || !access.is_plain() && shared()
            }
            Op::Copy { source, length, .. } if touch == Touch::READ => {
                reaches(source, function.as_u64(function.resolve(length)))
            }
            Op::Copy { destination, length, .. } | Op::Fill { destination, length, .. } => {
                touch == Touch::WRITE && reaches(destination, function.as_u64(function.resolve(length)))
            }
            Op::Lifetime { slot, .. } => touch == Touch::WRITE && reaches(slot, None),
            Op::Fence { .. } | Op::Atomic { .. } | Op::CompareExchange { .. } => shared(),
            Op::Call { callee, operands, signature, .. } => {
                let memory = CallEffects::of(module, function, callee, signature).memory;
                let takes_vectors =
                    || function.list(operands).iter().any(|&operand| hides_pointers(function, operand));
                let elsewhere = memory.on(Region::Other).contains(touch)
                    || memory.on(Region::Errno).contains(touch) && self.may_be_errno(function, extent)
                    || memory.on(Region::Arguments).contains(touch) && takes_vectors();
                let mut found = elsewhere && shared();
                if !found {
                    for_each_pointer_use(module, function, inst, |used| {
                        found = found || used.touch.contains(touch) && reaches(used.pointer, used.size);
                    });
                }
                found
            }
            Op::NextArgument { .. } | Op::Funclet { .. } | Op::StackRestore { .. } => true,
            _ => false,
        }
    }

    /// Whether nothing writes to `object` while the function runs.
    #[inline]
    fn is_immutable(&self, function: &Function, object: Object) -> bool {
        match object {
            Object::Global(global) => self.module.constant_contents(global).is_some(),
            Object::Value(value) if let Op::Param(index) = *function.op(value) => {
                let attributes = self.module.param_attributes(function.signature, index as usize);
                attributes.has(Attribute::NoAlias) && attributes.has(Attribute::ReadOnly)
            }
            _ => false,
        }
    }

    /// Whether `test` accepts one of the objects that `object` stands for.
    #[inline]
    fn any_object(&self, function: &Function, object: Object, test: impl Fn(Object) -> bool) -> bool {
        match object {
            Object::Value(value) if is_merge(function, value) => {
                self.points_to(function).expand(function, object).into_iter().any(test)
            }
            _ => test(object),
        }
    }

    /// Whether code outside the function may `touch` `object` while `inst` runs.
    fn is_shared(&self, function: &Function, object: Object, touch: Touch, inst: Value) -> bool {
        match object {
            Object::Value(value) if is_local(self.module, function, value) => {
                self.escapes(function).has_escaped(value, touch, Some(inst))
            }
            _ => true,
        }
    }

    /// Whether what is known of `object` shows that a `touch` through `other` does not reach it.
    fn excludes(&self, function: &Function, object: Object, other: Object, touch: Touch) -> bool {
        let is_variable = |global| matches!(self.module.globals[global].kind, GlobalKind::Variable { .. });
        match (object, other) {
            (Object::Global(a), Object::Global(b)) => is_variable(a) && is_variable(b),
            (Object::Value(value), Object::Global(_)) => is_local(self.module, function, value),
            (Object::Value(value), Object::Value(other)) if is_local(self.module, function, value) => {
                if matches!(function.op(other), Op::Param(_)) || is_local(self.module, function, other) {
                    return true;
                }
                let escapes = self.escapes(function);
                !(escapes.has_escaped(value, touch, Some(other))
                    || is_merge(function, other) && escapes.has_missed(other))
            }
            _ => false,
        }
    }

    fn may_be_errno(&self, function: &Function, extent: &Extent) -> bool {
        extent.size.is_none_or(|size| size <= ERRNO_SIZE)
            && match extent.object {
                Object::Global(global) => !self.module.globals[global].linkage.is_local(),
                Object::Value(value) => !is_local(self.module, function, value),
                Object::Unknown => true,
            }
    }

    fn points_to(&self, function: &Function) -> Ref<'_, PointsTo> {
        self.points_to.get(function, || PointsTo::new(function))
    }

    fn escapes(&self, function: &Function) -> Ref<'_, Escapes> {
        self.escapes.get(function, || Escapes::new(self.module, function, &self.points_to(function)))
    }
}

/// The result of a scan of a function, which is kept for as long as the ids in it mean the same values.
struct Scan<T>(RefCell<Option<(Version, T)>>);

impl<T> Default for Scan<T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<T> Scan<T> {
    #[inline]
    fn get(&self, function: &Function, scan: impl FnOnce() -> T) -> Ref<'_, T> {
        if self.0.borrow().as_ref().is_none_or(|(version, _)| version != function.ids_version()) {
            self.0.replace(Some((function.ids_version().clone(), scan())));
        }
        Ref::map(self.0.borrow(), |kept| &kept.as_ref().expect("the scan has been made").1)
    }
}

/// Whether `value` is a local object: a stack slot, a `noalias` or `byval` parameter, or the `noalias` result of a call.
#[inline]
fn is_local(module: &Module, function: &Function, value: Value) -> bool {
    match *function.op(value) {
        Op::Alloca { .. } => true,
        Op::Param(_) | Op::Call { .. } => evident::attributes(module, function, value)
            .any(|set| set.has(Attribute::NoAlias) || matches!(set.pointee, Some((PointeeRole::ByValue, _)))),
        _ => false,
    }
}

/// Whether `value` is a vector or an aggregate, which may contain pointers.
pub(crate) fn hides_pointers(function: &Function, value: Value) -> bool {
    function.ty(value).is_vector() || function.ty(value).is_aggregate()
}
