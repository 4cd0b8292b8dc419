//! The words of the frame that hold [managed pointers](crate::roots) during each call.
//!
//! Time: that of [`Liveness`], plus the roots of each call.

use cranelift_codegen::ir::{self, UserStackMapEntry, types};
use midge_analysis::{BlockOrder, Liveness, intrinsic_name};
use midge_ir::{CallKind, Function, Module, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::homes::{self, Homes};
use super::memory::Base;
use super::{Lowering, Place, TRUSTED, shape};

#[derive(Default)]
pub(super) struct Roots {
    /// The values with managed pointers that are live across each call, in order.
    live_across: FxHashMap<Value, Vec<Value>>,
    /// The roots of the call that is being translated.
    current: Vec<Place>,
    /// The managed pointers in the function's variables.
    in_variables: Vec<Place>,
}

impl Roots {
    /// Finds the values that a collector may change, and gives them `homes`.
    pub fn new(module: &Module, function: &Function, order: &BlockOrder, homes: &mut Homes) -> Self {
        let may_collect = |inst| match *function.op(inst) {
            Op::Call { kind, callee, .. } => {
                kind != CallKind::MustTail && intrinsic_name(module, function, callee).is_none()
            }
            _ => false,
        };
        let is_managed = |value| module.types.holds_managed(function.ty(value));
        let live_across = Liveness::new(function, order).across(function, order, may_collect, is_managed);
        live_across.values().flatten().for_each(|&value| homes.add(value));
        Self { live_across, ..Self::default() }
    }
}

fn in_slot(place: Place) -> (ir::StackSlot, u32) {
    let Base::Slot(slot) = place.base else { unreachable!("a root is in the frame") };
    (slot, place.offset as u32)
}

impl Lowering<'_> {
    /// Makes roots of the managed pointers in a variable of `count` times `element` at `place`. They start as null.
    pub(super) fn add_roots_in(&mut self, place: Place, element: Type, count: u64) {
        let (offsets, size) =
            (self.module.types.managed_offsets(element), self.module.types.size(element).unwrap_or(0));
        for offset in (0..count)
            .take_while(|_| !offsets.is_empty())
            .flat_map(|at| offsets.iter().map(move |it| at * size + it))
        {
            let (root, null) = (place.plus(offset as i64), self.int(types::I64, 0));
            self.store_part(TRUSTED, null, root);
            self.roots.in_variables.push(root);
        }
    }

    /// Gives the machine's calls that `translate` makes the roots of `call`.
    pub(super) fn with_roots_of<T>(&mut self, call: Value, translate: impl FnOnce(&mut Self) -> T) -> T {
        for &value in self.roots.live_across.get(&call).into_iter().flatten() {
            let mut parts =
                homes::parts_of(self.homes.place_of(value).expect("a live value has been defined"));
            shape::for_each_part(&self.module.types, self.function.ty(value), &mut |owner, _| {
                self.roots.current.extend(parts.next().filter(|_| owner == Type::MANAGED));
            });
        }
        let result = translate(self);
        self.roots.current.clear();
        result
    }

    /// Has Cranelift report the current roots with the place that `call` returns to.
    pub(super) fn note_roots(&mut self, call: ir::Inst) {
        for (slot, offset) in self.roots.current.iter().copied().map(in_slot) {
            self.cursor
                .func
                .dfg
                .append_user_stack_map_entry(call, UserStackMapEntry { ty: types::I64, slot, offset });
        }
    }

    /// The roots in the function's variables.
    pub(super) fn finish_roots(&self) -> Vec<(ir::StackSlot, u32)> {
        self.roots.in_variables.iter().copied().map(in_slot).collect()
    }
}
