//! The functions that transfer control: exits, C++ exceptions and long jumps.

use midge_ir::{Align, Int, Type, Value};

use super::{Builtin, Call, DONE, Reply, builtin};
use crate::error::{Ending, Problem, Result, Stop, fail, stop, undefined};
use crate::machine::{Exception, Machine};
use crate::value::Scalar;

/// The most handlers that may be running at once.
const MAX_HANDLERS: usize = 1 << 12;

/// An exception whose handler is running.
pub(super) struct Caught {
    exception: Exception,
    rethrown: bool,
}

/// A call of `setjmp`.
#[derive(Clone, Copy)]
pub(super) struct JumpTarget {
    depth: usize,
    serial: u64,
    inst: Value,
}

pub(super) fn find(name: &str) -> Option<Builtin> {
    match name {
        "exit" => builtin("vi", |machine, call| machine.end(Ending::Exited(machine.number(call, 0)? as i32))),
        "abort" | "__assert_fail" | "_ZSt9terminatev" | "__cxa_pure_virtual" => {
            builtin("v", |machine, _| machine.end(Ending::Aborted))
        }
        "__cxa_throw" => builtin("vppp", throw),
        "__cxa_begin_catch" => builtin("pp", begin_catch),
        "__cxa_end_catch" => builtin("v", end_catch),
        "__cxa_rethrow" => builtin("v", |machine, _| {
            let Some(caught) = machine.library.caught.last_mut() else { return machine.end(Ending::Aborted) };
            caught.rethrown = true;
            let exception = caught.exception.clone();
            machine.throw(exception).and(Ok(Reply::Elsewhere))
        }),
        _ => None,
    }
}

/// The functions that make sense only in a whole program. To the refinement check they are like any unknown one.
pub(super) fn find_in_process(name: &str) -> Option<Builtin> {
    match name {
        "_exit" | "_Exit" => builtin("vi", |machine, call| {
            machine.library.at_exit.clear();
            machine.end(Ending::Exited(machine.number(call, 0)? as i32))
        }),
        "atexit" => builtin("ip", |machine, call| at_exit(machine, call, 0)),
        "__cxa_atexit" => builtin("ipp", |machine, call| at_exit(machine, call, 1)),
        "__cxa_guard_acquire" => builtin("ip", |machine, call| {
            Ok(Reply::Number((machine.bytes(call.scalar(0), 1)? == [0]).into()))
        }),
        "__cxa_guard_release" => builtin("vp", |machine, call| {
            machine.fill(call.scalar(0), &Scalar::new(8, 1), 1, Align::BYTE).and(DONE)
        }),
        "__cxa_guard_abort" => builtin("v", |_, _| DONE),
        "fflush" | "setvbuf" => builtin("ip", |_, _| Ok(Reply::Number(0))),
        "__errno_location" => builtin("p", errno),
        "setjmp" | "_setjmp" | "__sigsetjmp" => builtin("ip", |machine, call| {
            let frame = machine.frame();
            let target = JumpTarget { depth: machine.frames.len(), serial: frame.serial, inst: frame.inst };
            machine.library.jumps.insert(machine.number(call, 0)?, target);
            Ok(Reply::Number(0))
        }),
        "longjmp" | "_longjmp" | "siglongjmp" => builtin("vpi", long_jump),
        _ => None,
    }
}

impl Machine<'_> {
    /// Ends the program.
    pub fn end<T>(&self, ending: Ending) -> Result<T> {
        self.check_may_stop()?;
        stop(Stop::Ended(ending))
    }
}

fn at_exit(machine: &mut Machine, call: &Call, arguments: usize) -> Result<Reply> {
    machine.memory.reserve(8)?;
    machine.library.at_exit.push((call.scalar(0).clone(), call.arguments[1..=arguments].to_vec()));
    Ok(Reply::Number(0))
}

fn errno(machine: &mut Machine, _: &Call) -> Result<Reply> {
    if let Some(pointer) = &machine.library.errno {
        return Ok(pointer.clone().into());
    }
    let pointer = machine.allocate_string(&[0; 3])?;
    Ok(machine.library.errno.insert(pointer).clone().into())
}

fn throw(machine: &mut Machine, call: &Call) -> Result<Reply> {
    let Some(type_info) = machine.global_at(call.scalar(1)) else {
        return undefined("an exception has no type information");
    };
    let exception = Exception {
        pointer: call.scalar(0).clone(),
        selectors: machine.selectors_with_bases(type_info),
        destructor: (machine.number(call, 2)? != 0).then(|| call.scalar(2).clone()),
        holds_pointer: machine.module().globals[type_info].name.bytes().starts_with(b"_ZTIP"),
    };
    machine.throw(exception).and(Ok(Reply::Elsewhere))
}

fn begin_catch(machine: &mut Machine, call: &Call) -> Result<Reply> {
    let exception = machine.exception_at(call.scalar(0))?;
    let (pointer, holds_pointer) = (exception.pointer.clone(), exception.holds_pointer);
    if machine.library.caught.len() >= MAX_HANDLERS {
        return fail(Problem::TooDeep);
    }
    machine.library.caught.push(Caught { exception, rethrown: false });
    if holds_pointer {
        machine.load(&pointer, Type::POINTER, Align::BYTE).map(Reply::Value)
    } else {
        Ok(pointer.into())
    }
}

/// The last handler to finish with an exception destroys it.
fn end_catch(machine: &mut Machine, _: &Call) -> Result<Reply> {
    let Some(Caught { exception, rethrown }) = machine.library.caught.pop() else {
        return undefined("no exception is being handled");
    };
    let is_same = |other: &Exception| other.pointer.bits == exception.pointer.bits;
    if let Some(outer) = machine.library.caught.iter_mut().rfind(|outer| is_same(&outer.exception)) {
        outer.rethrown = rethrown;
        return DONE;
    } else if rethrown {
        return DONE;
    }
    machine.exceptions.retain(|other| !is_same(other));
    match &exception.destructor {
        // It runs in place of this call, so nothing is left to free the object afterwards.
        Some(destructor) => machine
            .start(machine.function_at(destructor)?, vec![exception.pointer.into()])
            .and(Ok(Reply::Elsewhere)),
        None if exception.pointer.origin.object().floats() => machine.free(&exception.pointer).and(DONE),
        None => DONE,
    }
}

fn long_jump(machine: &mut Machine, call: &Call) -> Result<Reply> {
    let is_running = |target: &JumpTarget| {
        machine.frames.get(target.depth - 1).is_some_and(|frame| frame.serial == target.serial)
    };
    let Some(target) = machine.library.jumps.get(&machine.number(call, 0)?).copied().filter(is_running)
    else {
        return undefined("a long jump goes to a call that has ended");
    };
    let code = machine.number(call, 1)?;
    while machine.frames.len() > target.depth {
        machine.leave(true)?;
    }
    machine.frames[target.depth - 1].inst = target.inst;
    let width = machine.types().scalar_bits(machine.frame().body.ty(target.inst));
    machine.finish(Scalar::from(Int::new(width, code.max(1))).into()).and(Ok(Reply::Elsewhere))
}
