//! The lanes of [vectors](crate::ModuleBuilder::vector). Arithmetic, comparisons, `select` and conversions work on each lane.

use midge_ir::{Constant, Int, Op, Type, Value, VectorType, eval};

use super::FunctionBuilder;
use crate::{Error, Place, Result, Temporary};

impl FunctionBuilder<'_> {
    /// A vector of type `ty` with `value` in every lane.
    pub fn splat(&mut self, ty: Type, value: impl Into<Place>) -> Result<Temporary> {
        self.unit.check_known(ty)?;
        let (lanes, value) = (self.vector_shape(ty)?.lanes, self.read(value)?);
        self.read(Place::Members(ty, vec![value.into(); lanes as usize]))
    }

    /// The lane of `vector` with this `index`.
    pub fn lane(&mut self, vector: impl Into<Place>, index: u32) -> Result<Temporary> {
        let (vector, index, ty) = self.locate_lane(vector.into(), index)?;
        self.compute(Op::ExtractElement { vector, index }, ty)
    }

    /// `vector`, with `value` in the lane with this `index`.
    pub fn with_lane(
        &mut self,
        vector: impl Into<Place>,
        index: u32,
        value: impl Into<Place>,
    ) -> Result<Temporary> {
        let (vector, index, ty) = self.locate_lane(vector.into(), index)?;
        let element = self.typed("a lane", value, ty)?;
        self.compute(Op::InsertElement { vector, element, index }, self.function.ty(vector))
    }

    /// A vector of the lanes that `picks` names. Those of `first` are numbered from zero, and those of `second` follow.
    pub fn shuffle(
        &mut self,
        first: impl Into<Place>,
        second: impl Into<Place>,
        picks: &[u32],
    ) -> Result<Temporary> {
        let lhs = self.operand(first)?;
        let (shape, rhs) = (
            self.vector_shape(self.function.ty(lhs))?,
            self.typed("the second vector", second, self.function.ty(lhs))?,
        );
        if picks.iter().any(|&pick| pick >= 2 * shape.lanes) {
            return Err(Error::OutOfRange { what: "a pick", range: "a lane of one of the vectors" });
        }
        let ty = self.unit.vector(shape.element, picks.len().try_into().unwrap_or(0))?;
        let (types, picks) =
            (&self.unit.module.types, picks.iter().map(|&pick| Constant::from(Int::new(32, pick.into()))));
        let mask =
            self.function.constant(eval::aggregate(types, types.with_lane(ty, Type::I32), picks.collect()));
        self.compute(Op::Shuffle { lhs, rhs, mask }, ty)
    }

    fn vector_shape(&self, ty: Type) -> Result<VectorType> {
        self.module()
            .types
            .as_vector(ty)
            .ok_or_else(|| self.unit.wrong_kind("what has lanes", ty, "a vector"))
    }

    /// The value of `vector`, that of `index`, and the type of a lane.
    fn locate_lane(&mut self, vector: Place, index: u32) -> Result<(Value, Value, Type)> {
        let vector = self.operand(vector)?;
        let shape = self.vector_shape(self.function.ty(vector))?;
        if index >= shape.lanes {
            return Err(Error::OutOfRange {
                what: "the index of a lane",
                range: "below the number of lanes",
            });
        }
        Ok((vector, self.function.int(Type::I32, index.into()), shape.element))
    }
}
