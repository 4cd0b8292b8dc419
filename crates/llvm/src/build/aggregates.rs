//! `extractvalue` and `insertvalue`, which take one index each, and the result types of vector operations.

use midge_ir::{Compound, Module, Op, Type, Value, VectorType};
use smallvec::SmallVec;

use super::{Builder, Result, blame, fault, show};

/// The aggregates on the way to a member, each with the index into it.
type Steps = SmallVec<[(Value, u32); 4]>;

/// The shape of `ty`, which the vector operation at `at` takes.
pub fn vector_shape(module: &Module, at: usize, ty: Type) -> Result<VectorType> {
    let wrong = || blame(at, "an operation", format!("needs a vector, not {}", show(module, ty)));
    module.types.as_vector(ty).ok_or_else(wrong)
}

/// The type of a shuffle of vectors of type `source` by a mask of type `mask`.
pub fn shuffle_type(module: &Module, at: usize, source: Type, mask: Type) -> Result<Type> {
    let element = vector_shape(module, at, source)?.element;
    Ok(module.types.intern(Compound::Vector(VectorType { element, ..vector_shape(module, at, mask)? })))
}

impl Builder<'_> {
    /// The type of the member of `aggregate` that the index at `at` names.
    fn member_type(&self, aggregate: Value, (at, index): (usize, u32)) -> Result<Type> {
        let ty = self.function.ty(aggregate);
        let member = self.module.types.member(ty, index.into()).filter(|_| ty.is_aggregate());
        Ok(member.ok_or_else(|| fault(at, format!("{} has no member {index}", show(self.module, ty))))?.0)
    }

    /// Takes out each aggregate along `path`, whose indices have their positions beside them. Returns them, and
    /// the type of the last member.
    fn descend(&mut self, mut aggregate: Value, path: &[(usize, u32)]) -> Result<(Steps, Type)> {
        let (&last, outer) = path.split_last().ok_or_else(|| fault(self.at, "an index is missing"))?;
        let mut steps = SmallVec::new();
        for &step in outer {
            let (index, ty) = (step.1, self.member_type(aggregate, step)?);
            steps.push((aggregate, index));
            aggregate = self.emit(Op::ExtractValue { aggregate, index }, ty);
        }
        steps.push((aggregate, last.1));
        Ok((steps, self.member_type(aggregate, last)?))
    }

    pub fn extract_value(&mut self, aggregate: Value, path: &[(usize, u32)]) -> Result<(Op, Type)> {
        let (steps, ty) = self.descend(aggregate, path)?;
        let (aggregate, index) = steps[steps.len() - 1];
        Ok((Op::ExtractValue { aggregate, index }, ty))
    }

    pub fn insert_value(
        &mut self,
        aggregate: Value,
        mut element: Value,
        path: &[(usize, u32)],
    ) -> Result<(Op, Type)> {
        let (steps, _) = self.descend(aggregate, path)?;
        for &(aggregate, index) in steps[1..].iter().rev() {
            element = self.emit(Op::InsertValue { aggregate, element, index }, self.function.ty(aggregate));
        }
        Ok((Op::InsertValue { aggregate, element, index: steps[0].1 }, self.function.ty(aggregate)))
    }

    pub fn extract_element(&self, at: usize, vector: Value, index: Value) -> Result<(Op, Type)> {
        let shape = vector_shape(self.module, at, self.function.ty(vector))?;
        Ok((Op::ExtractElement { vector, index }, shape.element))
    }

    pub fn shuffle(&self, at: usize, [lhs, rhs, mask]: [Value; 3]) -> Result<(Op, Type)> {
        let ty = shuffle_type(self.module, at, self.function.ty(lhs), self.function.ty(mask))?;
        Ok((Op::Shuffle { lhs, rhs, mask }, ty))
    }
}
