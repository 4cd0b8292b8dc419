//! The operands of instructions.
//!
//! A record gives a value by how far back it is, and adds its type if it comes later. A constant gets its handle when it
//! is first used, and the order of handles sways the passes. So the operands of an instruction are first all decoded, and
//! then made into values in the order of its text.

use midge_ir::{Constant, ConstantKind, Type, Value};

use super::body::Body;
use super::record::Record;
use crate::build::{Result, Target, Term, check_type, check_value_type, fault};

/// A mention of a value.
#[derive(Clone, Copy)]
pub struct Operand {
    pub id: u32,
    /// The type that the record states or implies, or else void. If it is `metadata`, the id is one of metadata.
    pub ty: Type,
}

impl<'a> Body<'a> {
    /// The type that the next operand names.
    #[inline(always)]
    pub fn ty(&self, record: &mut Record<'_>) -> Result<Type> {
        record.pick(&self.context.types, "type").copied()
    }

    /// The same, for a type that values can have.
    #[inline(always)]
    pub fn value_type(&self, record: &mut Record<'_>) -> Result<Type> {
        let ty = self.ty(record)?;
        check_value_type(self.module, record.at, ty).map(|()| ty)
    }

    /// The mention that comes next, of a value of type `ty`.
    #[inline(always)]
    pub fn mention_of(&self, record: &mut Record<'_>, ty: Type) -> Result<Operand> {
        Ok(Operand { id: self.next_id().wrapping_sub(record.next()? as u32), ty })
    }

    /// The mention that comes next, of a value of any type.
    #[inline(always)]
    pub fn mention(&self, record: &mut Record<'_>) -> Result<Operand> {
        let operand = self.mention_of(record, Type::VOID)?;
        if operand.id < self.next_id() {
            Ok(operand)
        } else {
            Ok(Operand { ty: self.value_type(record)?, ..operand })
        }
    }

    /// The value that comes next, of any type.
    #[inline(always)]
    pub fn operand(&mut self, record: &mut Record<'_>) -> Result<Value> {
        let operand = self.mention(record)?;
        self.value(operand)
    }

    /// The value that comes next, of type `ty`.
    #[inline(always)]
    pub fn operand_of(&mut self, record: &mut Record<'_>, ty: Type) -> Result<Value> {
        let operand = self.mention_of(record, ty)?;
        self.value(operand)
    }

    /// Two values of one type, and that type.
    #[inline(always)]
    pub fn operand_pair(&mut self, record: &mut Record<'_>) -> Result<(Value, Value, Type)> {
        let lhs = self.operand(record)?;
        let ty = self.builder.function.ty(lhs);
        Ok((lhs, self.operand_of(record, ty)?, ty))
    }

    /// The value with this id, if it has a handle already.
    #[inline(always)]
    pub fn local(&self, id: u32) -> Option<Value> {
        self.locals.values.get(id as usize)?.expand()
    }

    /// The constant with this id, if it is one.
    #[inline(always)]
    pub fn term(&self, id: u32) -> Result<Option<&'a Term>> {
        self.nodes.constants.find(id.into())
    }

    #[inline(always)]
    pub fn value(&mut self, operand: Operand) -> Result<Value> {
        match self.local(operand.id) {
            Some(value) if operand.ty == Type::VOID || operand.ty == self.builder.function.ty(value) => {
                Ok(value)
            }
            _ => self.other_value(operand),
        }
    }

    #[inline(never)]
    fn other_value(&mut self, Operand { id, ty }: Operand) -> Result<Value> {
        let at = self.builder.at;
        let value = if ty == Type::METADATA {
            self.builder
                .function
                .constant(Constant { ty, kind: ConstantKind::Metadata(self.nodes.any(at, id.into())?) })
        } else if let Some(value) = self.local(id) {
            value
        } else if let Some(term) = self.term(id)? {
            let value = self.builder.term(term.clone())?;
            // Text has a constant computed anew for each use.
            if term.as_constant().is_some() {
                self.locals.values[id as usize] = value.into();
                self.locals.used.push(id);
            }
            value
        } else if ty == Type::VOID {
            return Err(fault(at, "a value is used but not defined"));
        } else {
            self.locals.promised.entry(id).or_insert_with(|| (self.builder.promise(ty), at)).0
        };
        if ty != Type::VOID {
            check_type(self.module, at, self.builder.function.ty(value), ty)?;
        }
        Ok(value)
    }

    /// The block that the next operand names.
    #[inline(always)]
    pub fn target(&self, record: &mut Record<'_>) -> Result<Target> {
        Ok(Target { key: record.number("block")?, at: record.at })
    }

    /// Makes the block that the next operand names the next successor.
    #[inline(always)]
    pub fn successor(&mut self, record: &mut Record<'_>) -> Result<()> {
        self.target(record).map(|target| self.builder.add_successor(target))
    }

    /// The same for each operand of `record`.
    pub fn successors(&mut self, mut record: Record<'_>) -> Result<()> {
        (0..record.operands.len()).try_for_each(|_| self.successor(&mut record))
    }
}
