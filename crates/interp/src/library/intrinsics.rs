//! The intrinsics that the IR keeps as calls.

use midge_ir::{Align, BinaryOp, Flags, Int, Intrinsic, Overlap, Signedness, Type};

use super::{Builtin, Call, DONE, Reply, ahead, builtin};
use crate::compute::{binary, float_binary, intrinsic};
use crate::error::{Ending, Result, unsupported};
use crate::machine::Machine;
use crate::memory::Kind;
use crate::value::{Datum, Quality, Scalar};

/// Looks up a name without its `llvm.`. Dropping its last parts one by one gets rid of the types in it.
pub(super) fn find(name: &str) -> Option<Builtin> {
    std::iter::successors(Some(name), |name| Some(name.rsplit_once('.').filter(|(_, last)| is_type(last))?.0))
        .find_map(find_exactly)
}

fn is_type(part: &str) -> bool {
    part.ends_with(|last: char| last.is_ascii_digit())
}

fn find_exactly(name: &str) -> Option<Builtin> {
    match name {
        "memcpy" | "memcpy.inline" => builtin("vppii", |machine, call| {
            machine.copy_call(call, Overlap::Forbidden)?;
            machine.note_if_volatile("memcpy", call)
        }),
        "memmove" => builtin("vppii", |machine, call| {
            machine.copy_call(call, Overlap::Allowed)?;
            machine.note_if_volatile("memmove", call)
        }),
        "memset" | "memset.inline" => builtin("vpiii", |machine, call| {
            machine.fill_call(call)?;
            machine.note_if_volatile("memset", call)
        }),
        "va_start" => builtin("vp", |machine, call| machine.start_arguments(call.scalar(0)).and(DONE)),
        "va_copy" => {
            builtin("vpp", |machine, call| machine.copy_arguments(call.scalar(0), call.scalar(1)).and(DONE))
        }
        "va_end"
        | "assume"
        | "donothing"
        | "sideeffect"
        | "prefetch"
        | "experimental.noalias.scope.decl"
        | "fake.use" => builtin("v", |_, _| DONE),
        "trap" | "ubsantrap" | "debugtrap" => builtin("v", |machine, _| machine.end(Ending::Aborted)),
        "threadlocal.address" | "expect.with.probability" => {
            builtin("??", |_, call| Ok(Reply::Value(call.arguments[0].clone())))
        }
        "eh.typeid.for" => builtin("ip", |machine, call| {
            Ok(Reply::Number(machine.selector(machine.global_at(call.scalar(0))).into()))
        }),
        "objectsize" => builtin("ipi", |machine, call| {
            let width = machine.types().scalar_bits(call.contract.ty().result);
            let unknown = Int::signed(width, call.scalar(1).word() as i64 - 1);
            Ok(Scalar::from(unknown).loosened(Quality::Chosen).into())
        }),
        "load.relative" => builtin("ppi", |machine, call| {
            let entry = ahead(call.scalar(0), machine.number(call, 1)?);
            let distance = machine.load(&entry, Type::I32, Align::BYTE)?;
            let base = machine.expose(call.scalar(0));
            let distance = distance.scalar().moved(|bits| bits.resize(base.width(), Signedness::Signed));
            binary(BinaryOp::Add, Flags::empty(), &base, &distance).map(Reply::from)
        }),
        "vector.reduce.add" => builtin("i?", |_, call| reduce_binary(call, BinaryOp::Add)),
        "vector.reduce.mul" => builtin("i?", |_, call| reduce_binary(call, BinaryOp::Mul)),
        "vector.reduce.and" => builtin("i?", |_, call| reduce_binary(call, BinaryOp::And)),
        "vector.reduce.or" => builtin("i?", |_, call| reduce_binary(call, BinaryOp::Or)),
        "vector.reduce.xor" => builtin("i?", |_, call| reduce_binary(call, BinaryOp::Xor)),
        "vector.reduce.smin" => builtin("i?", |_, call| reduce_extreme(call, Intrinsic::SMin)),
        "vector.reduce.smax" => builtin("i?", |_, call| reduce_extreme(call, Intrinsic::SMax)),
        "vector.reduce.umin" => builtin("i?", |_, call| reduce_extreme(call, Intrinsic::UMin)),
        "vector.reduce.umax" => builtin("i?", |_, call| reduce_extreme(call, Intrinsic::UMax)),
        "vector.reduce.fadd" => builtin("ff?", |machine, call| machine.reduce_floats(call, BinaryOp::FAdd)),
        "vector.reduce.fmul" => builtin("ff?", |machine, call| machine.reduce_floats(call, BinaryOp::FMul)),
        "vector.reverse" => builtin("??", |_, call| {
            Ok(Reply::Value(call.arguments[0].members().iter().rev().cloned().collect()))
        }),
        _ => None,
    }
}

fn reduce(call: &Call, combine: impl Fn(&Scalar, &Scalar) -> Result<Scalar>) -> Result<Reply> {
    match call.arguments[0].members() {
        [first, rest @ ..] if call.types[0].is_vector() => rest
            .iter()
            .try_fold(first.scalar().clone(), |total, lane| combine(&total, lane.scalar()))
            .map(Reply::from),
        _ => unsupported("reductions of anything but a vector"),
    }
}

fn reduce_binary(call: &Call, op: BinaryOp) -> Result<Reply> {
    reduce(call, |a, b| binary(op, Flags::empty(), a, b))
}

fn reduce_extreme(call: &Call, which: Intrinsic) -> Result<Reply> {
    reduce(call, |a, b| Ok(intrinsic(which, Flags::empty(), [a, b, a], a.width())))
}

impl Machine<'_> {
    /// Combines the first argument with each lane of the second, in order. Flags may leave the order open.
    fn reduce_floats(&self, call: &Call, op: BinaryOp) -> Result<Reply> {
        let (flags, ty) = (self.frame().body.op(self.frame().inst).flags(), call.types[0]);
        if !call.types[1].is_vector() || self.types().lane(call.types[1]) != ty {
            return unsupported("reductions of anything but a vector");
        }
        let combine = |total, lane: &Datum| float_binary(op, flags, ty, [&total, lane.scalar()]);
        call.arguments[1].members().iter().try_fold(call.scalar(0).clone(), combine).map(Reply::from)
    }

    fn note_if_volatile(&mut self, operation: &'static str, call: &Call) -> Result<Reply> {
        if self.number(call, 3)? != 0 {
            self.volatile(operation, &call.arguments[..2], self.number(call, 2)?)?;
        }
        DONE
    }

    /// The variable or constant that `pointer` leads to.
    pub(super) fn global_at(&self, pointer: &Scalar) -> Option<midge_ir::Global> {
        match self.memory.find(pointer.origin, pointer.word())?.kind {
            Kind::Variable(global) | Kind::Constant(global) => Some(global),
            _ => None,
        }
    }
}
