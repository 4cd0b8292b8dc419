//! Escape analysis: from when on an object may be reached through pointers that are not visibly derived from it.
//!
//! Time: O(instructions + operands).

use midge_ir::{Attribute, EntityRef, Function, Module, Op, Touch, Value};

use super::{Object, PointsTo};
use crate::{BlockOrder, CallEffects, Capture, Time, Timeline, for_each_pointer_use};

/// When each object escapes.
pub(super) struct Escapes {
    timeline: Timeline,
    /// For each value that existed: from when on others may read through it, and from when on they may write.
    times: Vec<[Time; 2]>,
    /// How many ids had been released. Once more have, an id may stand for another value.
    released: u64,
}

impl Escapes {
    pub fn new(module: &Module, function: &Function, points_to: &PointsTo) -> Self {
        let timeline = Timeline::new(function, &BlockOrder::new(function));
        let at_first = |value| if *function.op(value) == Op::Vacant { Time::START } else { Time::NEVER };
        let mut times: Vec<_> = function.values().map(|value| [at_first(value); 2]).collect();
        for inst in function.instructions().filter(|&inst| !points_to.follows(function, inst)) {
            if let Op::Call { callee, signature, .. } = *function.op(inst)
                && CallEffects::of(module, function, callee, signature).flags.has(Attribute::ReturnsTwice)
            {
                // Control comes back here from places that the graph does not show.
                times.clear();
                break;
            }
            for_each_pointer_use(module, function, inst, |used| {
                if used.capture < Capture::ForReading {
                    return;
                }
                for object in points_to.objects(function, used.pointer) {
                    let Object::Value(object) = object else { continue };
                    let ways = if used.capture == Capture::Full { 2 } else { 1 };
                    for time in &mut times[object.index()][..ways] {
                        *time = timeline.earliest(inst).min(*time);
                    }
                }
            });
        }
        Self { timeline, times, released: function.statistics().released }
    }

    /// Whether `object` may have escaped by the time that `inst` has run, far enough for others to `touch` it.
    #[inline]
    pub fn has_escaped(&self, function: &Function, object: Value, touch: Touch, inst: Option<Value>) -> bool {
        let now = inst.map_or(Time::END, |inst| self.timeline.latest(inst));
        self.released != function.statistics().released
            || self
                .times
                .get(object.index())
                .is_none_or(|times| times[usize::from(touch == Touch::WRITE)] <= now)
    }

    /// Whether `inst` is newer than the analysis.
    pub fn has_missed(&self, function: &Function, inst: Value) -> bool {
        self.released != function.statistics().released || self.timeline.latest(inst) == Time::END
    }
}
