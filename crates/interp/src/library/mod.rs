//! The built-in library: the common C functions, the C++ ABI's exceptions, and the intrinsics that are calls.
//!
//! Each file has a table from names to [`Builtin`]s. They reach memory through the same checks as instructions
//! do, so that a `strcpy` that overflows is reported like a store that does.

mod format;
mod heap;
mod intrinsics;
mod math;
mod output;
mod runtime;
mod strings;
mod variadic;

use midge_ir::{Demand, Fortified, Global, Int, Query, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use output::Streams;

use crate::error::{Ending, Result, unsupported};
use crate::machine::{Contract, Machine};
use crate::value::{Datum, Scalar};

/// A call whose arguments have been evaluated.
pub(crate) struct Call<'a> {
    pub contract: Contract<'a>,
    pub arguments: Vec<Datum>,
    pub types: SmallVec<[Type; 8]>,
}

impl Call<'_> {
    fn scalar(&self, index: usize) -> &Scalar {
        self.arguments[index].scalar()
    }
}

/// What the library remembers between calls.
#[derive(Default)]
pub(crate) struct Library {
    /// What to call when the program exits, last first.
    pub at_exit: Vec<(Scalar, Vec<Datum>)>,
    caught: Vec<runtime::Caught>,
    /// What `setjmp` has saved, by the address of its buffer.
    jumps: FxHashMap<u64, runtime::JumpTarget>,
    errno: Option<Scalar>,
}

/// What a built-in function did.
enum Reply {
    /// It returns this number, at the width of the call's type.
    Number(i64),
    Value(Datum),
    /// It has passed control on by itself.
    Elsewhere,
}

const DONE: Result<Reply> = Ok(Reply::Value(Datum::Void));

impl From<Scalar> for Reply {
    fn from(scalar: Scalar) -> Self {
        Self::Value(scalar.into())
    }
}

/// A function of the library.
struct Builtin {
    /// The result and then the parameters: `i`nteger, `f`loat or double, `p`ointer, `v`oid or `?` for any.
    /// More arguments may follow.
    shape: &'static str,
    run: fn(&mut Machine, &Call) -> Result<Reply>,
}

fn builtin(shape: &'static str, run: fn(&mut Machine, &Call) -> Result<Reply>) -> Option<Builtin> {
    Some(Builtin { shape, run })
}

impl Builtin {
    fn fits(&self, call: &Call) -> bool {
        let mut types = std::iter::once(call.contract.ty().result).chain(call.types.iter().copied());
        self.shape.chars().all(|letter| {
            types.next().is_some_and(|ty| match letter {
                'i' => ty.int_width().is_some_and(|width| width <= 64),
                'f' => ty == Type::F32 || ty == Type::F64,
                'p' => ty == Type::POINTER,
                'v' => ty == Type::VOID,
                _ => true,
            })
        })
    }
}

impl Machine<'_> {
    /// Makes the call if the library knows the function. An intrinsic is never left to anything else, since an
    /// optimiser may know what it means.
    pub fn call_library(&mut self, function: Global, call: &Call) -> Option<Result<()>> {
        let name = str::from_utf8(self.module().globals[function].name.bytes()).ok()?;
        match Fortified::named(name.as_bytes()) {
            Some(check)
                if call.types.get(check.room).is_some_and(|ty| ty.is_int())
                    && call.types.iter().take(check.room).all(|ty| ty.is_scalar()) =>
            {
                let arguments = check.plain_arguments(call.arguments.iter().cloned()).collect();
                let plain = Call {
                    arguments,
                    types: check.plain_arguments(call.types.iter().copied()).collect(),
                    ..*call
                };
                self.check_room(check, call).err().map(Err).or_else(|| self.call_by_name(check.plain, &plain))
            }
            _ => self.call_by_name(name, call),
        }
    }

    /// Ends the program if the fortified `call` would write more than it is told that there is room for.
    fn check_room(&mut self, check: Fortified, call: &Call) -> Result<()> {
        // An answer of `llvm.objectsize` that is still open is right, so an overflow shows as one of the object.
        let room = call.scalar(check.room);
        if !room.is_exact() || room.bits.is_all_ones() {
            return Ok(());
        }
        let needed = match check.demand {
            Demand::Length(at) => self.number(call, at)?,
            Demand::String(at) if call.types[at].is_pointer() => self.text(call, at)?.len() as u64 + 1,
            _ => return unsupported(format!("the check of `{}` against a known size", check.plain)),
        };
        if needed > room.word() { self.end(Ending::Aborted) } else { Ok(()) }
    }

    fn call_by_name(&mut self, name: &str, call: &Call) -> Option<Result<()>> {
        let intrinsic = name.strip_prefix("llvm.");
        let found = match intrinsic {
            Some(name) => intrinsics::find(name),
            None if self.side().is_none()
                && let Some(found) = runtime::find_in_process(name) =>
            {
                Some(found)
            }
            None => {
                [heap::find, strings::find, output::find, runtime::find].iter().find_map(|find| find(name))
            }
        };
        let reply = match found.filter(|builtin| builtin.fits(call)) {
            Some(builtin) => (builtin.run)(self, call),
            None if let Some(reply) = math::evaluate(name, call) => reply.map(Reply::from),
            None if intrinsic.is_some() || Query::from_keyword(name.as_bytes()).is_some() => {
                unsupported(format!("@{name}"))
            }
            None => return None,
        };
        Some(reply.and_then(|reply| match reply {
            Reply::Number(number) => {
                let width = self.types().scalar_bits(call.contract.ty().result);
                self.complete(call.contract, Scalar::from(Int::signed(width, number)).into())
            }
            Reply::Value(value) => self.complete(call.contract, value),
            Reply::Elsewhere => Ok(()),
        }))
    }

    /// An integer argument that must be neither undef nor poison.
    fn number(&self, call: &Call, index: usize) -> Result<u64> {
        self.require(call.scalar(index), "an argument of a library function")
    }
}

/// The pointer `distance` bytes further on.
fn ahead(pointer: &Scalar, distance: u64) -> Scalar {
    let mut moved = pointer.clone();
    moved.bits = pointer.bits.offset(distance as i64);
    moved
}
