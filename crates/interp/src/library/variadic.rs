//! Variable arguments.
//!
//! Front ends expand `va_arg` themselves, so a `va_list` must look as the ABI says. One that says that all the
//! registers are used up sends the expansion to the arguments on the stack, and that is where all are put.

use midge_ir::{Align, Overlap, PointeeRole, Type};

use super::{Call, ahead};
use crate::error::{Result, undefined};
use crate::machine::Machine;
use crate::memory::Kind;
use crate::value::{Datum, Scalar};

/// The layout of a `va_list`.
struct List {
    size: u64,
    /// Where it keeps the address of the next argument on the stack.
    cursor: u64,
    /// The offsets and values of the counters that say that no register is left.
    exhausted: &'static [(u64, u64)],
}

impl Machine<'_> {
    fn list_layout(&self) -> List {
        let triple = String::from_utf8_lossy(self.module().triple.as_deref().unwrap_or(b"x86_64"));
        match triple.split('-').next() {
            Some("x86_64") if !triple.contains("windows") => {
                List { size: 24, cursor: 8, exhausted: &[(0, 48), (4, 176)] }
            }
            Some("aarch64") if !triple.contains("windows") && !triple.contains("apple") => {
                List { size: 32, cursor: 0, exhausted: &[(24, 0), (28, 0)] }
            }
            _ => List { size: self.word_align().bytes(), cursor: 0, exhausted: &[] },
        }
    }

    fn word_align(&self) -> Align {
        Align::covering(u64::from(self.null().width() / 8))
    }

    /// Where an argument of type `ty` starts and ends, if the one before it ends at `previous`.
    fn argument_place(&self, previous: u64, ty: Type) -> Result<(u64, u64)> {
        let start = self.types().align(ty).max(self.word_align()).round_up(previous);
        Ok((start, self.word_align().round_up(start.saturating_add(self.size_of(ty)?))))
    }

    /// Puts the arguments past the first `fixed` in a new stack slot.
    pub fn spill_arguments(&mut self, call: &Call, fixed: usize) -> Result<Scalar> {
        let (mut places, mut end) = (Vec::new(), 0);
        for index in fixed..call.arguments.len() {
            let (pointee, start) = (call.contract.pointee(index, PointeeRole::ByValue), end);
            let place = self.argument_place(start, pointee.unwrap_or(call.types[index]))?;
            places.push((index, place.0, pointee));
            end = place.1;
        }
        let id = self.allocate(Kind::Stack, end, Align::covering(64))?;
        let area = self.pointer_to(id, Type::POINTER);
        for (index, start, pointee) in places {
            let place = ahead(&area, start);
            match pointee {
                Some(ty) => self.copy(
                    (&place, Align::BYTE),
                    (call.scalar(index), Align::BYTE),
                    self.size_of(ty)?,
                    Overlap::Forbidden,
                )?,
                None => self.store(&place, &call.arguments[index], call.types[index], Align::BYTE)?,
            }
        }
        Ok(area)
    }

    pub(super) fn start_arguments(&mut self, list: &Scalar) -> Result<()> {
        let Some(area) = self.frame().variadic.clone() else {
            return undefined("va_start in a function without variable arguments");
        };
        let layout = self.list_layout();
        self.fill(list, &Scalar::new(8, 0), layout.size, Align::BYTE)?;
        for &(offset, count) in layout.exhausted {
            self.store(&ahead(list, offset), &Scalar::new(32, count).into(), Type::I32, Align::BYTE)?;
        }
        self.store(&ahead(list, layout.cursor), &area.into(), Type::POINTER, Align::BYTE)
    }

    pub(super) fn copy_arguments(&mut self, to: &Scalar, from: &Scalar) -> Result<()> {
        self.copy((to, Align::BYTE), (from, Align::BYTE), self.list_layout().size, Overlap::Allowed)
    }

    pub fn next_argument(&mut self, list: &Scalar, ty: Type) -> Result<Datum> {
        let field = ahead(list, self.list_layout().cursor);
        let cursor = self.load(&field, Type::POINTER, Align::BYTE)?;
        let address = self.require(cursor.scalar(), "a va_list")?;
        let (start, end) = self.argument_place(address, ty)?;
        self.store(&field, &ahead(cursor.scalar(), end - address).into(), Type::POINTER, Align::BYTE)?;
        self.load(&ahead(cursor.scalar(), start - address), ty, Align::BYTE)
    }
}
