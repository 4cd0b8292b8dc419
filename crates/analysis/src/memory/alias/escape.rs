//! Escape analysis: from when on an object may be reached through pointers that are not visibly derived from it.
//!
//! Time: O(instructions + operands).

use super::points_to::is_merge;
use midge_ir::{EntityRef, Function, Module, Op, Touch, Value};

use super::{Object, PointsTo};
use crate::{BlockOrder, Capture, Time, Timeline, for_each_pointer_use, returns_twice};

/// When each local object escapes.
pub(super) struct Escapes {
    timeline: Timeline,
    /// For each value at the time of the scan: when it escapes for reading, and when it escapes for writing.
    times: Vec<[Time; 2]>,
}

impl Escapes {
    pub fn new(module: &Module, function: &Function, points_to: &PointsTo) -> Self {
        let timeline = Timeline::new(function, &BlockOrder::new(function));
        let mut times = vec![[Time::NEVER; 2]; function.value_bound()];
        let may_be_local = |&pointer: &Value| {
            function.ty(pointer).is_pointer()
                && match Object::of(function, pointer) {
                    Object::Value(value) => {
                        is_merge(function, value) || super::is_local(module, function, value)
                    }
                    Object::Global(_) => false,
                    Object::Unknown => true,
                }
        };
        for inst in function.values() {
            // Most instructions capture no pointer, and this match rules them out faster than `for_each_pointer_use`
            // would.
            let is_opaque = match *function.op(inst) {
                Op::Vacant => {
                    times[inst.index()] = [Time::START; 2];
                    continue;
                }
                Op::Int(_) | Op::Global { .. } | Op::Param(_) | Op::Forward(_) => continue,
                Op::Address { .. } if function.ty(inst).is_pointer() => continue,
                Op::Load { access, .. } if access.is_plain() => continue,
                Op::Store { value, access, .. } if access.is_plain() && !function.ty(value).is_pointer() => {
                    continue;
                }
                Op::Binary { .. }
                | Op::Compare { .. }
                | Op::Jump
                | Op::Branch { .. }
                | Op::Lifetime { .. } => continue,
                Op::Phi { .. } | Op::Select { .. }
                    if !function.ty(inst).is_pointer() && function.ty(inst).is_scalar() =>
                {
                    continue;
                }
                _ if function.block_of(inst).is_none() || points_to.follows(function, inst) => continue,
                // A `longjmp` can return here along edges that the control-flow graph does not have.
                Op::Call { .. } if returns_twice(module, function, inst) => true,
                Op::Call { operands, .. } if !function.list(operands).iter().any(may_be_local) => continue,
                _ => false,
            };
            let (now, mut is_lost) = (timeline.earliest(inst), is_opaque);
            for_each_pointer_use(module, function, inst, |used| {
                let ways = usize::from(used.capture >= Capture::ForReading)
                    + usize::from(used.capture == Capture::Full);
                if ways > 0 {
                    for &object in points_to.objects(function, used.pointer).iter() {
                        match object {
                            Object::Value(object) => times[object.index()][..ways]
                                .iter_mut()
                                .for_each(|time| *time = now.min(*time)),
                            Object::Global(_) => {}
                            Object::Unknown => is_lost = true,
                        }
                    }
                }
            });
            if is_lost {
                times.clear();
                break;
            }
        }
        Self { timeline, times }
    }

    /// Whether `object` may have escaped by the time that `inst` has run, far enough for others to `touch` it.
    #[inline]
    pub fn has_escaped(&self, object: Value, touch: Touch, inst: Option<Value>) -> bool {
        let now = inst.map_or(Time::END, |inst| self.timeline.latest(inst));
        self.times.get(object.index()).is_none_or(|times| times[usize::from(touch == Touch::WRITE)] <= now)
    }

    /// Whether `inst` is newer than the analysis.
    pub fn has_missed(&self, inst: Value) -> bool {
        self.timeline.latest(inst) == Time::END
    }
}
