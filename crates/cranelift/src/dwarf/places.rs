//! Where the values that debug records mention are, along the code.

use std::ops::Range;

use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{CompiledCode, LabelValueLoc, ir};
use midge_ir::{ConstantKind, DebugOperand, Value};
use rustc_hash::FxHashMap;

use super::follow;
use crate::lower::trace::{Source, Trace};
use crate::target::{Holder, Layout};

/// How a debugger gets a value. Offsets in the frame are from the canonical frame address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Number(u64),
    /// It is the address of this offset in the frame.
    FrameAddress(i64),
    /// It is what the holder has, plus this number.
    Held(Holder, i64),
}

/// Ranges of code that are in order and do not overlap, each with what holds there.
pub(super) type Timeline<T> = Vec<(Range<u32>, T)>;

/// Adds to the end of `timeline`.
pub(super) fn append<T: PartialEq>(timeline: &mut Timeline<T>, range: Range<u32>, item: T) {
    match timeline.last_mut() {
        _ if range.is_empty() => {}
        Some((last, same)) if last.end == range.start && *same == item => last.end = range.end,
        _ => timeline.push((range, item)),
    }
}

/// What `timeline` has at `offset`, and the offset at which that next changes.
pub(super) fn at<T>(timeline: &Timeline<T>, offset: u32) -> (Option<&T>, u32) {
    match timeline.get(timeline.partition_point(|(range, _)| range.end <= offset)) {
        Some((range, item)) if range.start <= offset => (Some(item), range.end),
        next => (None, next.map_or(u32::MAX, |(range, _)| range.start)),
    }
}

pub(super) struct Places(FxHashMap<Value, Timeline<Place>>);

impl Places {
    /// The cold blocks, of which Cranelift says nothing, start at the offset `cold`.
    pub fn new(trace: &Trace, isa: &dyn TargetIsa, code: &CompiledCode, layout: &Layout, cold: u32) -> Self {
        let frame = code.buffer.frame_layout().expect("Cranelift describes each frame");
        let in_frame = |slot: ir::StackSlot, offset: i32| {
            let from_stack_pointer = i64::from(frame.stackslots[slot].offset) + i64::from(offset);
            layout.frame_pointer - i64::from(frame.frame_to_fp_offset) + from_stack_pointer
        };
        let held = |&(label, addend): &(ir::ValueLabel, i64)| {
            let ranges = code.value_labels_ranges.get(&label).into_iter().flatten().filter_map(|range| {
                let holder = match range.loc {
                    LabelValueLoc::Reg(register) => {
                        Holder::Register(isa.map_regalloc_reg_to_dwarf(register).ok()?)
                    }
                    LabelValueLoc::CFAOffset(offset) => Holder::Frame(offset),
                };
                Some((holder, layout.moved(range.start)..layout.moved(range.end).min(cold)))
            });
            let (mut ranges, mut places): (Vec<_>, _) = (ranges.collect(), Vec::new());
            ranges.sort_by_key(|&(holder, _)| holder);
            for same in ranges.chunk_by(|a, b| a.0 == b.0) {
                let followed = follow::ranges(layout, same[0].0, same.iter().map(|it| it.1.clone()));
                places.extend(followed.into_iter().map(|range| (range, Place::Held(same[0].0, addend))));
            }
            places
        };
        let timelines = trace.sources.iter().map(|(&value, source)| {
            let always = match *source {
                Source::Number(number) => Place::Number(number),
                Source::Slot(slot, offset) => Place::FrameAddress(in_frame(slot, offset)),
                Source::Home(slot, offset) => Place::Held(Holder::Frame(in_frame(slot, offset)), 0),
                Source::Argument(offset) => Place::FrameAddress(layout.frame_pointer + offset),
                Source::Labelled(ref labels) => {
                    return (value, without_overlaps(labels.iter().flat_map(held)));
                }
            };
            (value, vec![(0..u32::MAX, always)])
        });
        Self(timelines.collect())
    }

    /// Where `operand` is at `offset`, and the offset at which that next changes.
    pub fn find(&self, operand: &DebugOperand, offset: u32) -> (Option<Place>, u32) {
        let number = match operand {
            DebugOperand::Value(value) if let Some(timeline) = self.0.get(value) => {
                let (place, until) = at(timeline, offset);
                return (place.copied(), until);
            }
            DebugOperand::Constant(constant) if constant.ty.is_scalar() => match &constant.kind {
                ConstantKind::Int(bits) | ConstantKind::Float(bits) if bits.width() <= 64 => bits.to_u64(),
                ConstantKind::Zero if constant.ty.is_pointer() => Some(0),
                _ => None,
            },
            _ => None,
        };
        (number.map(Place::Number), u32::MAX)
    }
}

/// A value may be in several places at once. This stays with each for as long as it lasts.
fn without_overlaps(ranges: impl Iterator<Item = (Range<u32>, Place)>) -> Timeline<Place> {
    let (mut ranges, mut timeline): (Vec<_>, _) = (ranges.collect(), Timeline::new());
    ranges.sort_by_key(|(range, _)| range.start);
    for (range, place) in ranges {
        let covered = timeline.last().map_or(0, |(last, _)| last.end);
        append(&mut timeline, range.start.max(covered)..range.end, place);
    }
    timeline
}
