//! The table of types. Each is drafted after those that it is made of.

use midge_ir::{Compound, Name, StructType, TargetType, Type, Types};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::draft::Draft;
use crate::bitcode::codes::{PLAIN_TYPES, ty};

#[derive(Default)]
pub struct TypeTable {
    pub draft: Draft,
    numbers: FxHashMap<Type, u32>,
}

impl TypeTable {
    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn number(&mut self, types: &Types, ty: Type) -> u32 {
        if let Some(&known) = self.numbers.get(&ty) {
            return known;
        }
        match (types.compound(ty), ty.int_width(), ty.address_space()) {
            (Some(compound), ..) => self.define(types, compound),
            (_, Some(width), _) => self.draft.number(width).end(ty::INTEGER),
            (.., Some(space)) => self.draft.number(space).end(ty::POINTER),
            _ => self
                .draft
                .end(PLAIN_TYPES.iter().find(|entry| entry.1 == ty).expect("every other type is listed").0),
        }
        let next = self.numbers.len() as u32;
        *self.numbers.entry(ty).or_insert(next)
    }

    fn all(&mut self, types: &Types, parts: &[Type]) -> SmallVec<[u32; 8]> {
        parts.iter().map(|&part| self.number(types, part)).collect()
    }

    fn define(&mut self, types: &Types, compound: &Compound) {
        match compound {
            &Compound::Array { element, length } => {
                let element = self.number(types, element);
                self.draft.number(length).number(element).end(ty::ARRAY);
            }
            Compound::Vector(vector) => {
                let element = self.number(types, vector.element);
                self.draft
                    .numbers([vector.lanes, element])
                    .numbers(vector.scalable.then_some(true))
                    .end(ty::VECTOR);
            }
            Compound::Struct(StructType { name, fields, packed, opaque }) => {
                let fields = self.all(types, fields);
                self.name(name.as_ref().map_or(&[], Name::bytes));
                let code = if name.is_some() { ty::NAMED_STRUCT } else { ty::TUPLE };
                self.draft.number(*packed).numbers(fields).end(if *opaque { ty::OPAQUE } else { code });
            }
            Compound::Function(function) => {
                let (result, params) =
                    (self.number(types, function.result), self.all(types, &function.params));
                self.draft.number(function.variadic).number(result).numbers(params).end(ty::FUNCTION);
            }
            Compound::Target(TargetType::Tile) => self.draft.end(ty::X86_AMX),
            Compound::Target(TargetType::Extension { name, types: params, numbers }) => {
                let params = self.all(types, params);
                self.name(name);
                self.draft
                    .count(params.len())
                    .numbers(params)
                    .numbers(numbers.iter().copied())
                    .end(ty::TARGET);
            }
        }
    }

    /// Gives the next type `name`, unless that is empty.
    fn name(&mut self, name: &[u8]) {
        if !name.is_empty() {
            self.draft.text(name).end(ty::NAME);
        }
    }
}
