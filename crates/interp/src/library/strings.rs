//! The functions of `string.h`, and a few more on text.

use std::cmp::Ordering;

use midge_ir::{Align, Int, Overlap};

use super::{Builtin, Call, Reply, ahead, builtin};
use crate::error::{Result, undefined};
use crate::machine::Machine;
use crate::memory::Byte;
use crate::value::{Quality, Scalar};

/// No limit on the length of a string.
pub(super) const WHOLE: u64 = u64::MAX;

pub(super) fn find(name: &str) -> Option<Builtin> {
    match name {
        "memcpy" => {
            builtin("pppi", |machine, call| machine.copy_call(call, Overlap::Forbidden).and(first(call)))
        }
        "memmove" => {
            builtin("pppi", |machine, call| machine.copy_call(call, Overlap::Allowed).and(first(call)))
        }
        "mempcpy" => builtin("pppi", |machine, call| {
            machine.copy_call(call, Overlap::Forbidden)?;
            Ok(ahead(call.scalar(0), machine.number(call, 2)?).into())
        }),
        "memset" => builtin("ppii", |machine, call| machine.fill_call(call).and(first(call))),
        "memcmp" | "bcmp" => builtin("ippi", |machine, call| {
            let length = machine.number(call, 2)?;
            let order = machine.bytes(call.scalar(0), length)?.cmp(&machine.bytes(call.scalar(1), length)?);
            Ok(machine.ordering(call, order))
        }),
        "memchr" => builtin("ppii", |machine, call| {
            let (wanted, limit) = (machine.number(call, 1)? as u8, machine.number(call, 2)?);
            let skipped = machine.bytes_until(call.scalar(0), limit, wanted)?.len();
            Ok(machine.found(call, Some(skipped).filter(|&at| (at as u64) < limit)))
        }),
        "strlen" => builtin("ip", |machine, call| Ok(Reply::Number(machine.text(call, 0)?.len() as i64))),
        "strnlen" => builtin("ipi", |machine, call| {
            Ok(Reply::Number(machine.string(call.scalar(0), machine.number(call, 1)?)?.len() as i64))
        }),
        "strcmp" => builtin("ipp", |machine, call| machine.compare_strings(call, WHOLE)),
        "strncmp" => builtin("ippi", |machine, call| machine.compare_strings(call, machine.number(call, 2)?)),
        "strcpy" => builtin("ppp", |machine, call| machine.append(call, 0, WHOLE).and(first(call))),
        "stpcpy" => {
            builtin("ppp", |machine, call| Ok(ahead(call.scalar(0), machine.append(call, 0, WHOLE)?).into()))
        }
        "strcat" => builtin("ppp", |machine, call| machine.concatenate(call, WHOLE)),
        "strncat" => builtin("pppi", |machine, call| machine.concatenate(call, machine.number(call, 2)?)),
        "strncpy" => builtin("pppi", |machine, call| machine.copy_padded(call).and(first(call))),
        "stpncpy" => {
            builtin("pppi", |machine, call| Ok(ahead(call.scalar(0), machine.copy_padded(call)?).into()))
        }
        "strdup" => builtin("pp", |machine, call| {
            let text = machine.text(call, 0)?;
            machine.allocate_string(&text).map(Reply::from)
        }),
        "strchr" => builtin("ppi", |machine, call| {
            machine.search(call, |text, wanted| text.iter().position(|&byte| byte == wanted))
        }),
        "strrchr" => builtin("ppi", |machine, call| {
            machine.search(call, |text, wanted| text.iter().rposition(|&byte| byte == wanted))
        }),
        "strstr" => builtin("ppp", |machine, call| {
            let (text, wanted) = (machine.text(call, 0)?, machine.text(call, 1)?);
            machine.burn_bytes(text.len() as u64 * wanted.len() as u64)?;
            Ok(machine.found(call, (0..=text.len()).find(|&at| text[at..].starts_with(&wanted))))
        }),
        "strspn" => builtin("ipp", |machine, call| machine.span(call, true)),
        "strcspn" => builtin("ipp", |machine, call| machine.span(call, false)),
        "strpbrk" => builtin("ppp", |machine, call| {
            let set = machine.text(call, 1)?;
            let position = machine.text(call, 0)?.iter().position(|byte| set.contains(byte));
            Ok(machine.found(call, position))
        }),
        "isdigit" => builtin("ii", |machine, call| {
            Ok(Reply::Number((u64::from(b'0')..=b'9'.into()).contains(&machine.number(call, 0)?).into()))
        }),
        "atoi" | "atol" | "atoll" => {
            builtin("ip", |machine, call| Ok(Reply::Number(leading_number(&machine.text(call, 0)?))))
        }
        "abs" | "labs" | "llabs" => builtin("ii", |machine, call| {
            machine.number(call, 0)?;
            let value = &call.scalar(0).bits;
            if value.is_negative() && value.neg().is_negative() {
                return undefined("the least integer has no absolute value");
            }
            Ok(Reply::Number(value.to_i64().map_or(0, i64::abs)))
        }),
        _ => None,
    }
}

/// Many of these functions return their first argument.
fn first(call: &Call) -> Result<Reply> {
    Ok(call.scalar(0).clone().into())
}

fn leading_number(text: &[u8]) -> i64 {
    let text = text.trim_ascii_start();
    let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    let digits = digits.iter().map_while(|&digit| char::from(digit).to_digit(10));
    let magnitude = digits.fold(0i64, |number, digit| number.saturating_mul(10).saturating_add(digit.into()));
    if text.starts_with(b"-") { -magnitude } else { magnitude }
}

impl Machine<'_> {
    pub(super) fn copy_call(&mut self, call: &Call, overlap: Overlap) -> Result<()> {
        self.copy(
            (call.scalar(0), Align::BYTE),
            (call.scalar(1), Align::BYTE),
            self.number(call, 2)?,
            overlap,
        )
    }

    pub(super) fn fill_call(&mut self, call: &Call) -> Result<()> {
        self.fill(call.scalar(0), call.scalar(1), self.number(call, 2)?, Align::BYTE)
    }

    /// The values of `length` bytes. Padding may be compared and written out, so undef is only a choice.
    pub(super) fn bytes(&mut self, pointer: &Scalar, length: u64) -> Result<Vec<u8>> {
        let bytes = self.read(pointer, length, Align::BYTE)?;
        let values = bytes.iter().map(|byte| byte.value).collect();
        match bytes.iter().map(|byte| byte.to_scalar().quality).max() {
            None | Some(Quality::Exact) => Ok(values),
            Some(Quality::Poison) => undefined("a library function reads poison"),
            Some(_) => self.choose().and(Ok(values)),
        }
    }

    fn byte(&mut self, pointer: &Scalar, offset: u64) -> Result<u8> {
        self.burn(1)?;
        let byte = self.read(&ahead(pointer, offset), 1, Align::BYTE)?[0];
        Ok(self.require(&byte.to_scalar(), "a character")? as u8)
    }

    /// The bytes before the first `end`, but at most `limit`.
    fn bytes_until(&mut self, pointer: &Scalar, limit: u64, end: u8) -> Result<Vec<u8>> {
        (0..limit)
            .map(|at| self.byte(pointer, at))
            .take_while(|byte| !matches!(byte, Ok(byte) if *byte == end))
            .collect()
    }

    pub(super) fn string(&mut self, pointer: &Scalar, limit: u64) -> Result<Vec<u8>> {
        self.bytes_until(pointer, limit, 0)
    }

    /// The string that an argument leads to.
    pub(super) fn text(&mut self, call: &Call, index: usize) -> Result<Vec<u8>> {
        self.string(call.scalar(index), WHOLE)
    }

    fn write_bytes(&mut self, pointer: &Scalar, text: &[u8]) -> Result<()> {
        let bytes = self.write(pointer, text.len() as u64, Align::BYTE)?;
        bytes.iter_mut().zip(text).for_each(|(byte, &value)| *byte = Byte::exact(value));
        Ok(())
    }

    pub(super) fn write_string(&mut self, pointer: &Scalar, text: &[u8]) -> Result<()> {
        self.write_bytes(pointer, &[text, &[0]].concat())
    }

    pub fn allocate_string(&mut self, text: &[u8]) -> Result<Scalar> {
        let pointer = self.allocate_heap(text.len() as u64 + 1)?;
        self.write_string(&pointer, text).and(Ok(pointer))
    }

    /// Copies the second argument to `offset` bytes into the first, and returns its length.
    fn append(&mut self, call: &Call, offset: u64, limit: u64) -> Result<u64> {
        let (text, destination) = (self.string(call.scalar(1), limit)?, ahead(call.scalar(0), offset));
        if destination.word().abs_diff(call.scalar(1).word()) <= text.len() as u64 {
            return undefined("the source and destination of a string overlap");
        }
        self.write_string(&destination, &text).and(Ok(text.len() as u64))
    }

    /// Copies as `strncpy` does, and returns the length of what it copied.
    fn copy_padded(&mut self, call: &Call) -> Result<u64> {
        let length = self.number(call, 2)?;
        let text = self.string(call.scalar(1), length)?;
        self.fill(call.scalar(0), &Scalar::new(8, 0), length, Align::BYTE)?;
        self.write_bytes(call.scalar(0), &text).and(Ok(text.len() as u64))
    }

    fn concatenate(&mut self, call: &Call, limit: u64) -> Result<Reply> {
        let length = self.text(call, 0)?.len() as u64;
        self.append(call, length, limit).and(first(call))
    }

    fn compare_strings(&mut self, call: &Call, limit: u64) -> Result<Reply> {
        for at in 0..limit {
            let (a, b) = (self.byte(call.scalar(0), at)?, self.byte(call.scalar(1), at)?);
            if a != b || a == 0 {
                return Ok(self.ordering(call, a.cmp(&b)));
            }
        }
        Ok(Reply::Number(0))
    }

    /// Of an unequal comparison, only the sign is specified.
    fn ordering(&self, call: &Call, order: Ordering) -> Reply {
        let width = self.types().scalar_bits(call.contract.ty().result);
        let unspecified = Int::low_mask(width, if order.is_eq() { 0 } else { width - 1 });
        Scalar::from(Int::signed(width, order as i64)).with_loose(unspecified, Quality::Chosen).into()
    }

    /// Looks for a character in a string, whose terminator counts.
    fn search(&mut self, call: &Call, position: fn(&[u8], u8) -> Option<usize>) -> Result<Reply> {
        let text = [self.text(call, 0)?, vec![0]].concat();
        Ok(self.found(call, position(&text, self.number(call, 1)? as u8)))
    }

    fn found(&self, call: &Call, offset: Option<usize>) -> Reply {
        offset.map_or(self.null(), |offset| ahead(call.scalar(0), offset as u64)).into()
    }

    fn span(&mut self, call: &Call, listed: bool) -> Result<Reply> {
        let mut set = [false; 256];
        self.text(call, 1)?.into_iter().for_each(|byte| set[usize::from(byte)] = true);
        Ok(Reply::Number(
            self.text(call, 0)?.iter().take_while(|&&byte| set[usize::from(byte)] == listed).count() as i64,
        ))
    }
}
