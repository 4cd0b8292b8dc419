//! What the lowering notes for debug information. None of it changes the code.
//!
//! Cranelift carries a number on each instruction, which here is the position of a [`Point`], and reports where the
//! values that have labels are. A value's label is its own number.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{self, Opcode};
use midge_ir::{Block, DebugOperand, Location, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Lowering;
use super::memory::{Base, Place};

/// How many instructions are looked through for another value from which one can be worked out.
const LONGEST_CHAIN: usize = 4;

#[derive(Default)]
pub(crate) struct Trace {
    /// The blocks, in the order in which they were translated.
    pub blocks: Vec<Block>,
    pub points: Vec<Point>,
    /// Where to find each value that a debug record mentions.
    pub sources: FxHashMap<Value, Source>,
}

/// A run of instructions in one block, with one location and no debug record between them.
pub(crate) struct Point {
    pub first: Value,
    pub location: Option<Location>,
    pub is_cold: bool,
}

pub(crate) enum Source {
    Number(u64),
    /// It is the address of this offset in a slot.
    Slot(ir::StackSlot, i32),
    /// It is stored there.
    Home(ir::StackSlot, i32),
    /// It is the frame pointer plus this.
    Argument(i64),
    /// It is any of these values plus its number. An address is often never computed, but its base is at hand.
    Labelled(SmallVec<[(ir::ValueLabel, i64); 2]>),
}

impl Lowering<'_> {
    /// Says that the code from here on is that of `inst`.
    pub(super) fn locate(&mut self, inst: Value) {
        let (Some(trace), function) = (&mut self.trace, self.function) else { return };
        let previous = trace.points.last();
        let is_in_same_block =
            previous.is_some_and(|point| function.block_of(point.first) == Some(self.block));
        let previous = previous.and_then(|point| point.location);
        let location_of = |inst| function.notes(inst).location.expand();
        let location = match is_in_same_block {
            true => location_of(inst).or(previous),
            false => function.insts(self.block).find_map(location_of).or(previous),
        };
        if !is_in_same_block || location != previous || function.records(inst).next().is_some() {
            // Cranelift keeps differences from a base, and takes -1 for none.
            self.cursor.func.params.ensure_base_srcloc(ir::SourceLoc::new(0));
            self.cursor.set_srcloc(ir::SourceLoc::new(trace.points.len() as u32));
            trace.points.push(Point { first: inst, location, is_cold: self.order.cold.contains(self.block) });
        }
    }

    /// The trace, once all of `blocks` have been translated.
    pub(super) fn finish_trace(&mut self, blocks: Vec<Block>) -> Option<Trace> {
        let (mut trace, function) = (self.trace.take()?, self.function);
        let records =
            blocks.iter().flat_map(|&block| function.insts(block)).flat_map(|it| function.records(it));
        for operand in records.flat_map(|record| &record.operands) {
            if let DebugOperand::Value(value) = *operand
                && !trace.sources.contains_key(&value)
                && let Some(source) = self.source_of(function.resolve(value))
            {
                trace.sources.insert(value, source);
            }
        }
        Some(Trace { blocks, ..trace })
    }

    fn source_of(&mut self, value: Value) -> Option<Source> {
        if let Some(Place { base: Base::Slot(slot), offset }) = self.place_in_frame(value) {
            return Some(Source::Slot(slot, offset));
        }
        let (mut part, mut offset, mut labels) = (self.only_part(value)?, 0i64, SmallVec::new());
        if let Some(Place { base: Base::Slot(slot), offset }) = self.homes.place_of(value) {
            return Some(Source::Home(slot, offset));
        }
        for _ in 0..LONGEST_CHAIN {
            if let Some(number) = self.known(part) {
                return Some(Source::Number(number.wrapping_add_signed(offset)));
            } else if self.operands_of::<0>(Opcode::GetFramePointer, part).is_some() {
                return Some(Source::Argument(offset));
            }
            labels.push((self.label(part), offset));
            if let Some([base, step]) = self.operands_of(Opcode::Iadd, part)
                && let Some(step) = self.known(step)
            {
                (part, offset) = (base, offset.wrapping_add_unsigned(step));
            } else if let Some([whole]) =
                self.operands_of(Opcode::Ireduce, part).or_else(|| self.operands_of(Opcode::Bitcast, part))
                && self.type_of(whole).is_int()
            {
                part = whole;
            } else {
                break;
            }
        }
        Some(Source::Labelled(labels))
    }

    fn label(&mut self, value: ir::Value) -> ir::ValueLabel {
        let label = ir::ValueLabel::from_u32(value.as_u32());
        let start = ir::ValueLabelStart { from: ir::RelSourceLoc::default(), label };
        let labels = self.cursor.func.dfg.values_labels.get_or_insert_default();
        labels.insert(value, ir::ValueLabelAssignments::Starts(vec![start]));
        label
    }
}
