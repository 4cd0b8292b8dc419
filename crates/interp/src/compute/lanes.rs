//! The operations that pick, move and regroup members and lanes.

use midge_ir::Signedness::Unsigned;
use midge_ir::{Endian, Int, Op, Type, Types};

use crate::error::{Result, unsupported};
use crate::machine::Machine;
use crate::value::{Datum, Quality, Scalar};

/// The `lanes` side by side, as they would lie in memory.
pub(crate) fn join_lanes(endian: Endian, lanes: &[Datum]) -> Scalar {
    if let [only] = lanes {
        return only.scalar().moved(Int::clone);
    }
    let (first, second) = lanes.split_at(lanes.len() / 2);
    let (low, high) = if endian == Endian::Little { (first, second) } else { (second, first) };
    let (low, high) = (join_lanes(endian, low), join_lanes(endian, high));
    let width = low.width() + high.width();
    let stack = |low: &Int, high: &Int| {
        high.resize(width, Unsigned).shl(low.width()).or(&low.resize(width, Unsigned))
    };
    Scalar::from(stack(&low.bits, &high.bits))
        .with_loose(stack(&low.loose(), &high.loose()), low.quality.join(high.quality))
}

/// The bits of `value` as `count` lanes of `width` bits. Poison spreads only to the lanes that it overlaps.
pub(crate) fn split_lanes(endian: Endian, value: &Datum, count: usize, width: u32) -> Datum {
    let sources = value.members();
    let (source_width, width) = (sources[0].scalar().width() as usize, width as usize);
    let lane = |at: usize| {
        let (first, end) = (at * width / source_width, ((at + 1) * width).div_ceil(source_width));
        let skipped = match endian {
            Endian::Little => at * width - first * source_width,
            Endian::Big => end * source_width - (at + 1) * width,
        };
        let overlapped = join_lanes(endian, &sources[first..end]);
        overlapped.moved(|bits| bits.shr(skipped as u32, Unsigned).resize(width as u32, Unsigned)).into()
    };
    (0..count).map(lane).collect()
}

pub(super) fn bitcast(types: &Types, value: Datum, ty: Type) -> Result<Datum> {
    let shape = Datum::filled(types, ty, Quality::Exact)?;
    let (count, width) = (shape.members().len(), types.scalar_bits(types.lane(ty)));
    // Pointers keep their provenance, and their lanes.
    let lanes = if types.lane(ty).is_pointer() {
        value.members().iter().cloned().collect()
    } else {
        split_lanes(types.layout().endian, &value, count, width)
    };
    Ok(if ty.is_vector() { lanes } else { lanes.members()[0].clone() })
}

pub(super) fn select(condition: &Datum, if_true: &Datum, if_false: &Datum) -> Result<Datum> {
    match (condition, if_true) {
        (Datum::Scalar(holds), _) if holds.is_exact() => {
            Ok(if holds.bits.is_one() { if_true } else { if_false }.clone())
        }
        (_, Datum::Members(members)) => {
            let lane = |at: usize| {
                select(
                    condition.members().get(at).unwrap_or(condition),
                    &members[at],
                    &if_false.members()[at],
                )
            };
            (0..members.len()).map(lane).collect()
        }
        _ => {
            let (holds, a, b) = (condition.scalar(), if_true.scalar(), if_false.scalar());
            let either = a.quality.join(b.quality).blurred().min(Quality::Doubtful);
            Ok(if holds.bits.is_one() { a } else { b }
                .clone()
                .loosened(holds.quality.blurred().join(either))
                .into())
        }
    }
}

impl Machine<'_> {
    pub(super) fn rearrange(&mut self, op: &Op, ty: Type) -> Result<Datum> {
        let types = self.types();
        let poison = |ty| Datum::filled(types, ty, Quality::Poison);
        match *op {
            Op::ExtractValue { aggregate, index } => {
                Ok(self.operand(aggregate)?.members()[index as usize].clone())
            }
            Op::InsertValue { aggregate, element, index } => {
                let [aggregate, element] = self.operands([aggregate, element])?;
                self.replace_member(&aggregate, index as usize, &element)
            }
            Op::ExtractElement { vector, index } => {
                let [vector, index] = self.operands([vector, index])?;
                let Some(at) = lane_index(&vector, &index) else { return poison(ty) };
                Ok(picked_by(&index, vector.members()[at].clone()))
            }
            Op::InsertElement { vector, element, index } => {
                let [vector, element, index] = self.operands([vector, element, index])?;
                let Some(at) = lane_index(&vector, &index) else { return poison(ty) };
                Ok(picked_by(&index, self.replace_member(&vector, at, &element)?))
            }
            Op::Shuffle { lhs, rhs, mask } => {
                let [lhs, rhs, mask] = self.operands([lhs, rhs, mask])?;
                self.burn(mask.members().len() as u64)?;
                let lane = |index: &Datum| {
                    let picked =
                        lhs.members().iter().chain(rhs.members()).nth(index.scalar().word() as usize);
                    picked
                        .filter(|_| index.scalar().is_exact())
                        .cloned()
                        .map_or_else(|| poison(types.lane(ty)), Ok)
                };
                mask.members().iter().map(lane).collect()
            }
            _ => unsupported("funclets"),
        }
    }

    fn replace_member(&mut self, whole: &Datum, index: usize, member: &Datum) -> Result<Datum> {
        self.burn(whole.members().len() as u64)?;
        Ok(whole
            .members()
            .iter()
            .enumerate()
            .map(|(at, old)| if at == index { member } else { old }.clone())
            .collect())
    }
}

fn lane_index(vector: &Datum, index: &Datum) -> Option<usize> {
    let at = index.scalar().bits.to_u64().filter(|_| !index.scalar().is_poison())?;
    (at < vector.members().len() as u64).then_some(at as usize)
}

/// A loose index may be out of range.
fn picked_by(index: &Datum, result: Datum) -> Datum {
    if index.scalar().is_exact() { result } else { result.loosened(Quality::Doubtful) }
}
