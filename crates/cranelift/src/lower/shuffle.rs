//! Shuffles, which move the lanes of vectors.

use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{Op, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::shape::{self, Shape};
use super::{Lowering, Parts};

impl Lowering<'_> {
    /// For each lane of a shuffle, the lane that it takes, unless it is poison.
    fn picks(&self, mask: Value) -> Vec<Option<u32>> {
        let mask = self.function.as_constant(mask).expect("a mask is a constant");
        let lanes = (0..).map_while(|index| mask.member(&self.module.types, index));
        lanes.map(|lane| Some(lane.as_int()?.to_u64()? as u32)).collect()
    }

    /// The scalar that is in every lane of `vector`, if that is plain from how it was made.
    pub(super) fn common_lane(&mut self, vector: Value) -> Option<ir::Value> {
        let function = self.function;
        if let Some(constant) = function.as_constant(vector) {
            let mut lanes = (0..).map_while(|index| constant.member(&self.module.types, index));
            let first = lanes.next()?;
            return lanes.all(|lane| lane == first).then(|| self.constant(&first)[0]);
        }
        let Op::Shuffle { lhs, mask, .. } = *function.op(vector) else { return None };
        self.repeated_lane(lhs, mask)
    }

    fn repeated_lane(&mut self, source: Value, mask: Value) -> Option<ir::Value> {
        let Op::InsertElement { element, index, .. } = *self.function.op(source) else { return None };
        let is_first = self.homes.allow_looking_through()
            && self.function.as_u64(index) == Some(0)
            && self.picks(mask).iter().flatten().all(|&pick| pick == 0);
        is_first.then(|| self.get(element))
    }

    pub(super) fn shuffle(&mut self, ty: Type, lhs: Value, rhs: Value, mask: Value) -> Parts {
        if let Shape::Packed { register, lanes } = self.shape(ty)
            && let Some(lane) = self.repeated_lane(lhs, mask)
        {
            return smallvec![self.ins().splat(register, lane); shape::registers_for(register, lanes)];
        }
        let (picks, count) = (self.picks(mask), self.lane_count(self.function.ty(lhs)));
        let sources = [lhs, rhs].map(|source| self.settled_parts(source));
        let per_part = self.type_of(sources[0][0]).lane_count();
        let origin = |pick: u32| {
            (sources[(pick / count) as usize][(pick % count / per_part) as usize], pick % count % per_part)
        };
        let registers = picks.chunks(per_part as usize).map(|picks| {
            let origins: SmallVec<[_; 16]> = picks.iter().map(|pick| pick.map(origin)).collect();
            self.assemble(&origins).unwrap_or(sources[0][0])
        });
        registers.collect()
    }

    /// The part whose lanes come from these parts and lanes, unless none of them matters.
    fn assemble(&mut self, origins: &[Option<(ir::Value, u32)>]) -> Option<ir::Value> {
        let mut result = origins.iter().flatten().next()?.0;
        let count = self.type_of(result).lane_count();
        // Where each lane is now. Each round moves those of the result so far and of one more part into place.
        let mut origins: SmallVec<[_; 16]> = origins.into();
        origins.resize(count as usize, None);
        while origins.iter().zip(0..).any(|(origin, at)| origin.is_some_and(|origin| origin != (result, at)))
        {
            let other = origins
                .iter()
                .flatten()
                .map(|origin| origin.0)
                .find(|&part| part != result)
                .unwrap_or(result);
            let pick = |(origin, at): (&Option<(ir::Value, u32)>, u32)| match *origin {
                Some((part, lane)) if part == result => lane,
                Some((part, lane)) if part == other => count + lane,
                _ => at,
            };
            let picks: SmallVec<[_; 16]> = origins.iter().zip(0..).map(pick).collect();
            let merged = self.pick_lanes([result, other], &picks);
            for (origin, at) in origins.iter_mut().zip(0..) {
                *origin = origin.map(|old| if [result, other].contains(&old.0) { (merged, at) } else { old });
            }
            result = merged;
        }
        Some(result)
    }

    /// A register of the lanes that `picks` names, counting through both `sources`.
    pub(crate) fn pick_lanes(&mut self, sources: [ir::Value; 2], picks: &[u32]) -> ir::Value {
        let register = self.type_of(sources[0]);
        let size = register.lane_bits() / 8;
        let bytes: Vec<u8> =
            picks.iter().flat_map(|pick| (pick * size..(pick + 1) * size).map(|at| at as u8)).collect();
        let mask = self.cursor.func.dfg.immediates.push(bytes.into());
        let first = self.reinterpret(types::I8X16, sources[0]);
        let second =
            if sources[0] == sources[1] { first } else { self.reinterpret(types::I8X16, sources[1]) };
        let picked = self.ins().shuffle(first, second, mask);
        self.reinterpret(register, picked)
    }
}
