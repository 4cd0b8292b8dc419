//! The table of types.

use midge_ir::{Compound, FunctionType, Module, Name, StructType, TargetType, Text, Type, VectorType};
use rustc_hash::FxHashSet;

use super::budget::{Budget, Bulk, check_nesting};
use super::record::{Record, Records};
use crate::bitcode::codes::{PLAIN_TYPES, ty};
use crate::build::{Result, check_value_type};
use crate::limits;

/// The type that each record in `records` defines.
pub fn read(module: &Module, budget: &Budget, records: &Records) -> Result<Vec<Type>> {
    let mut table = Table { module, budget, definitions: Vec::new(), resolved: Vec::new() };
    let (mut name, mut unnamed, mut names) = (Text::default(), 0.., FxHashSet::default());
    for record in records.iter() {
        let name = match record.code {
            ty::COUNT => continue,
            ty::NAME => {
                name = record.text();
                continue;
            }
            ty::TARGET => Some(Name::Text(std::mem::take(&mut name))),
            ty::NAMED_STRUCT | ty::OPAQUE if name.is_empty() => unnamed.next().map(Name::Number),
            ty::NAMED_STRUCT | ty::OPAQUE if name.contains(&0) || !names.insert(name.clone()) => {
                return Err(record.invalid("name for a type"));
            }
            ty::NAMED_STRUCT | ty::OPAQUE => Some(Name::Text(std::mem::take(&mut name))),
            _ => None,
        };
        table.definitions.push((record, name));
    }
    table.resolved.resize(table.definitions.len(), None);
    (0..table.definitions.len()).map(|position| Ok(table.resolve(position, 0)?.0)).collect()
}

/// Types may refer to later ones where pointers have pointees, so each is resolved when it is first needed.
struct Table<'a> {
    module: &'a Module,
    budget: &'a Budget,
    definitions: Vec<(Record<'a>, Option<Name>)>,
    resolved: Vec<Option<(Type, Bulk)>>,
}

/// The record of a type that is being resolved.
struct Definition<'a> {
    record: Record<'a>,
    depth: u32,
    bulk: Bulk,
}

impl<'a> Table<'a> {
    fn resolve(&mut self, position: usize, depth: u32) -> Result<(Type, Bulk)> {
        if let Some(resolved) = self.resolved[position] {
            return Ok(resolved);
        }
        let (record, name) = self.definitions[position].clone();
        check_nesting(record.at, depth)?;
        let mut definition = Definition { record, depth, bulk: Bulk::LEAF };
        let ty = self.define(&mut definition, name)?;
        let mut bulk = definition.bulk;
        check_nesting(record.at, bulk.levels)?;
        self.budget.spend(bulk.words)?;
        if record.code == ty::NAMED_STRUCT {
            // A named struct is spelt by its name.
            bulk.words = 1;
        }
        Ok(*self.resolved[position].insert((ty, bulk)))
    }

    /// The type that the next operand of `outer` names.
    fn part(&mut self, outer: &mut Definition<'a>) -> Result<Type> {
        let position: usize = outer.record.number("type")?;
        if position >= self.definitions.len() {
            return Err(outer.record.invalid("type"));
        }
        let (ty, bulk) = self.resolve(position, outer.depth + 1)?;
        outer.bulk.include(bulk);
        Ok(ty)
    }

    /// The same for a member of an aggregate.
    fn member(&mut self, outer: &mut Definition<'a>) -> Result<Type> {
        match self.part(outer)? {
            Type::TOKEN => Err(outer.record.invalid("type for a member")),
            ty => check_value_type(self.module, outer.record.at, ty).map(|()| ty),
        }
    }

    /// What `part` makes of each operand that is left.
    fn parts(
        &mut self,
        outer: &mut Definition<'a>,
        part: fn(&mut Self, &mut Definition<'a>) -> Result<Type>,
    ) -> Result<Box<[Type]>> {
        (0..outer.record.operands.len()).map(|_| part(self, outer)).collect()
    }

    fn define(&mut self, this: &mut Definition<'a>, name: Option<Name>) -> Result<Type> {
        let compound = match this.record.code {
            ty::INTEGER => return Ok(Type::int(bounded(&mut this.record, 1..=limits::INT_WIDTH, "width")?)),
            code @ (ty::POINTER | ty::TYPED_POINTER) => {
                this.record.take((code == ty::TYPED_POINTER).into())?;
                return Ok(Type::pointer(bounded(
                    &mut this.record,
                    0..=Type::MAX_ADDRESS_SPACE,
                    "address space",
                )?));
            }
            ty::ARRAY => Compound::Array { length: this.record.next()?, element: self.member(this)? },
            ty::VECTOR => {
                let lanes = bounded(&mut this.record, 1..=limits::VECTOR_LANES, "number of lanes")?;
                let element = Some(self.part(this)?).filter(|element| element.is_scalar());
                let element = element.ok_or_else(|| this.record.invalid("type for a lane"))?;
                Compound::Vector(VectorType { element, lanes, scalable: this.record.optional() != 0 })
            }
            ty::TUPLE | ty::NAMED_STRUCT => {
                let packed = this.record.next()? != 0;
                Compound::Struct(StructType {
                    name,
                    packed,
                    fields: self.parts(this, Self::member)?,
                    opaque: false,
                })
            }
            ty::OPAQUE => Compound::Struct(StructType { name, opaque: true, ..StructType::default() }),
            ty::FUNCTION => Compound::Function(self.function(this)?),
            // LLVM has read it so since version 20.
            ty::X86_MMX => Compound::Vector(VectorType { element: Type::I64, lanes: 1, scalable: false }),
            ty::X86_AMX => Compound::Target(TargetType::Tile),
            ty::TARGET => {
                let types = (0..this.record.next()?).map(|_| self.part(this)).collect::<Result<_>>()?;
                let numbers = this.record.operands.iter().map(|&number| number as u32).collect();
                let name = name.as_ref().map_or(&[][..], Name::bytes).into();
                Compound::Target(TargetType::Extension { name, types, numbers })
            }
            code => {
                let plain = PLAIN_TYPES.iter().find(|entry| entry.0 == code);
                return plain.map(|entry| entry.1).ok_or_else(|| this.record.unknown("type"));
            }
        };
        Ok(self.module.types.intern(compound))
    }

    fn function(&mut self, this: &mut Definition<'a>) -> Result<FunctionType> {
        let (variadic, result) = (this.record.next()? != 0, self.part(this)?);
        let params = self.parts(this, Self::part)?;
        let values = params.iter().filter(|&&param| param != Type::METADATA);
        values
            .chain((result != Type::VOID).then_some(&result))
            .try_for_each(|&ty| check_value_type(self.module, this.record.at, ty))?;
        Ok(FunctionType { result, params, variadic })
    }
}

/// The next operand, which is a `what` and must lie in `range`.
fn bounded(record: &mut Record<'_>, range: std::ops::RangeInclusive<u32>, what: &str) -> Result<u32> {
    let number = record.number(what)?;
    if !range.contains(&number) {
        return Err(record.fault(format!(
            "a type's {what} must be from {} to {}",
            range.start(),
            range.end()
        )));
    }
    Ok(number)
}
