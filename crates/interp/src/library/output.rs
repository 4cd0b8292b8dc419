//! Writing to the standard streams and to strings.

use std::io::Write;

use midge_ir::Global;

use super::format::Arguments;
use super::{Builtin, Call, Reply, builtin};
use crate::error::{Problem, Result, fail, unsupported};
use crate::machine::{Machine, Surroundings};
use crate::memory::{self, Byte, ObjectId};
use crate::value::{Quality, Scalar};

/// Where a process's output goes.
pub(crate) struct Streams<'a> {
    pub output: &'a mut dyn Write,
    pub errors: &'a mut dyn Write,
}

/// The addresses that stand for the two streams. No object is there.
const OUTPUT: u64 = 0x100;
const ERRORS: u64 = 0x200;

pub(super) fn find(name: &str) -> Option<Builtin> {
    match name {
        "printf" => builtin("ip", |machine, call| machine.print(OUTPUT, call, 0, listed)),
        "vprintf" => builtin("ipp", |machine, call| machine.print(OUTPUT, call, 0, spilt)),
        "fprintf" => builtin("ipp", |machine, call| machine.print(machine.number(call, 0)?, call, 1, listed)),
        "vfprintf" => {
            builtin("ippp", |machine, call| machine.print(machine.number(call, 0)?, call, 1, spilt))
        }
        "sprintf" => builtin("ipp", |machine, call| machine.print_to_string(u64::MAX, call, 1, listed)),
        "vsprintf" => builtin("ippp", |machine, call| machine.print_to_string(u64::MAX, call, 1, spilt)),
        "snprintf" => builtin("ipip", |machine, call| {
            machine.print_to_string(machine.number(call, 1)?, call, 2, listed)
        }),
        "vsnprintf" => builtin("ipipp", |machine, call| {
            machine.print_to_string(machine.number(call, 1)?, call, 2, spilt)
        }),
        "puts" => builtin("ip", |machine, call| {
            let line = [machine.text(call, 0)?, vec![b'\n']].concat();
            machine.emit(OUTPUT, &line).and(Ok(Reply::Number(line.len() as i64)))
        }),
        "fputs" => builtin("ipp", |machine, call| {
            let text = machine.text(call, 0)?;
            machine.emit(machine.number(call, 1)?, &text).and(Ok(Reply::Number(1)))
        }),
        "putchar" => builtin("ii", |machine, call| machine.put_character(OUTPUT, call)),
        "fputc" | "putc" => {
            builtin("iip", |machine, call| machine.put_character(machine.number(call, 1)?, call))
        }
        "fwrite" => builtin("ipiip", |machine, call| {
            let (size, count) = (machine.number(call, 1)?, machine.number(call, 2)?);
            let bytes = machine.bytes(call.scalar(0), size.saturating_mul(count))?;
            machine.emit(machine.number(call, 3)?, &bytes).and(Ok(Reply::Number(if size == 0 {
                0
            } else {
                count as i64
            })))
        }),
        _ => None,
    }
}

/// How the arguments that follow a format string, from the given index on, are passed.
type Passing = for<'c> fn(&'c Call, usize) -> Arguments<'c>;

fn listed<'c>(call: &'c Call, first: usize) -> Arguments<'c> {
    Arguments::Listed { values: &call.arguments[first..], types: &call.types[first..] }
}

fn spilt<'c>(call: &'c Call, first: usize) -> Arguments<'c> {
    Arguments::Spilt(call.scalar(first))
}

impl Machine<'_> {
    fn emit(&mut self, stream: u64, text: &[u8]) -> Result<()> {
        let Surroundings::Process(streams) = &mut self.surroundings else {
            return self.note_output(stream, text);
        };
        let written = match stream {
            OUTPUT => streams.output.write_all(text),
            ERRORS => streams.errors.write_all(text),
            _ => return unsupported("streams other than stdout and stderr"),
        };
        written.or_else(|error| fail(Problem::Output(error)))
    }

    fn put_character(&mut self, stream: u64, call: &Call) -> Result<Reply> {
        let character = self.number(call, 0)? as u8;
        self.emit(stream, &[character]).and(Ok(Reply::Number(character.into())))
    }

    fn print(&mut self, stream: u64, call: &Call, format: usize, passing: Passing) -> Result<Reply> {
        let text = self.format(call.scalar(format), passing(call, format + 1))?;
        self.emit(stream, &text).and(Ok(Reply::Number(text.len() as i64)))
    }

    fn print_to_string(&mut self, room: u64, call: &Call, format: usize, passing: Passing) -> Result<Reply> {
        let text = self.format(call.scalar(format), passing(call, format + 1))?;
        if room > 0 {
            self.write_string(call.scalar(0), &text[..(room - 1).min(text.len() as u64) as usize])?;
        }
        Ok(Reply::Number(text.len() as i64))
    }

    /// Gives its contents to a variable that the module only declares.
    pub fn initialise_library_variable(&mut self, global: Global, id: ObjectId) -> Result<()> {
        let (name, null) = (&self.module().globals[global].name, self.null());
        let is_pointer = self.memory[id].size * 8 == null.width().into();
        let stream = match name.bytes() {
            b"stdout" | b"__stdoutp" if is_pointer => OUTPUT,
            b"stderr" | b"__stderrp" if is_pointer => ERRORS,
            _ => return unsupported(format!("@{name}, which another module defines")),
        };
        let endian = self.types().layout().endian;
        let bytes = self.memory.materialise(id, Byte::loose(Quality::Undef))?;
        memory::encode_scalar(endian, &Scalar::new(null.width(), stream), bytes);
        Ok(())
    }
}
