//! Exceptions, tail calls and tagged objects, as machine code.

#![allow(unsafe_code, reason = "the tests call compiled code")]

use std::cell::{Cell, RefCell};

use midge_cranelift::Jit;
use midge_driver::Level;
use midge_frontend::{Allocator, FunctionBuilder, ModuleBuilder, Place, Prototype, Result, Temporary};
use midge_ir::BinaryOp::{Add, And, FAdd, Or, Sub, Xor};
use midge_ir::{Global, Predicate, Type};

use crate::{define, optimise};

thread_local! {
    static NOTES: RefCell<Vec<i64>> = const { RefCell::new(Vec::new()) };
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

/// Notes a number, and panics if it is negative.
extern "C-unwind" fn note(number: i64) {
    NOTES.with_borrow_mut(|notes| notes.push(number));
    if number < 0 {
        std::panic::resume_unwind(Box::new(()));
    }
}

extern "C" fn allocate(bytes: usize) -> *mut u64 {
    ALLOCATIONS.set(ALLOCATIONS.get() + 1);
    vec![0; bytes / 8].leak().as_mut_ptr()
}

fn unary() -> Prototype {
    Prototype::new(Type::I64, &[Type::I64])
}

/// The result of `f(argument)` unless it panics, and what it notes.
fn call(unit: &ModuleBuilder, level: Level, argument: i64) -> (Option<i64>, Vec<i64>) {
    let (module, mut jit) = (optimise(unit, level), Jit::new().unwrap());
    jit.provide("note", note as _);
    jit.provide("allocate", allocate as _);
    jit.define_module(&module).unwrap();
    let code = jit.code(module.find_global(b"f").unwrap()).unwrap();
    // SAFETY: this is the type of each `f`, and the code is held.
    let f = unsafe { code.as_fn::<extern "C-unwind" fn(i64) -> i64>() };
    (std::panic::catch_unwind(|| f(argument)).ok(), NOTES.take())
}

fn if_equal(
    body: &mut FunctionBuilder,
    [left, right]: [Place; 2],
    then: impl FnOnce(&mut FunctionBuilder) -> Result,
) -> Result {
    body.compare(Predicate::Eq, left, right).and_then(|holds| body.begin_if(holds))?;
    then(body).and_then(|()| body.end_if())
}

#[test]
fn a_cleanup_runs_however_its_try_is_left() -> Result {
    let mut unit = ModuleBuilder::default();
    let note = unit.declare_function("note", &Prototype::new(Type::VOID, &[Type::I64]))?;
    let note = |body: &mut FunctionBuilder, number: Place| body.call(note, &[number]).map(drop);
    let way = |number: i64| [Place::Parameter(0), number.into()];
    let inner = define(&mut unit, "inner", unary(), |body| {
        let outer = body.begin_loop();
        body.begin_try()?;
        if_equal(body, way(1), |body| body.return_value(11i64))?;
        if_equal(body, way(2), |body| body.break_loop(outer))?;
        if_equal(body, way(3), |body| body.throw(33i64))?;
        if_equal(body, way(4), |body| note(body, (-4i64).into()))?;
        body.begin_cleanup()?;
        note(body, 1i64.into())?;
        body.end_try()?;
        body.return_value(10i64)?;
        body.end_loop()?;
        body.return_value(22i64)
    })?;
    define(&mut unit, "f", unary(), |body| {
        body.begin_try()?;
        body.call(inner, &[Place::Parameter(0)]).and_then(|result| body.return_value(result))?;
        body.begin_catch().and_then(|thrown| note(body, thrown.into()))?;
        body.begin_cleanup()?;
        note(body, 2i64.into())?;
        body.end_try()?;
        body.return_value(0i64)
    })?;
    for level in [Level::O0, Level::O2] {
        let expected = [
            (Some(10), vec![1, 2]),
            (Some(11), vec![1, 2]),
            (Some(22), vec![1, 2]),
            (Some(0), vec![1, 33, 2]),
            (None, vec![-4, 1, 2]),
        ];
        assert_eq!([0, 1, 2, 3, 4].map(|way| call(&unit, level, way)), expected);
    }
    Ok(())
}

#[test]
fn tail_calls_between_two_prototypes_take_no_stack() -> Result {
    let mut unit = ModuleBuilder::default();
    let down = unit.declare_function("down", &Prototype::new(Type::I64, &[Type::I64; 2]).for_tail_calls())?;
    let f = define(&mut unit, "f", unary().for_tail_calls(), |body| {
        if_equal(body, [Place::Parameter(0), 0i64.into()], |body| body.return_value(42i64))?;
        body.tail_call(down, &[Place::Parameter(0), 1i64.into()])
    })?;
    let mut body = unit.function(down)?;
    let rest = body.binary(Sub, Place::Parameter(0), Place::Parameter(1))?;
    body.tail_call(f, &[rest.into()])?;
    let body = body.finish()?;
    unit.define(body);
    assert_eq!([Level::O0, Level::O2].map(|level| call(&unit, level, 5_000_000).0), [Some(42); 2]);
    Ok(())
}

/// A language whose values are words, in which an object is its address with the bits of `tag` set.
#[derive(Clone, Copy)]
struct Tagged {
    allocate: Global,
    tag: i64,
}

impl Tagged {
    fn object(self, body: &mut FunctionBuilder, fields: &[Place]) -> Result<Temporary> {
        let object = body.call(self.allocate, &[(8 * fields.len() as i64).into()])?;
        for (field, index) in fields.iter().zip(0i64..) {
            let (value, address) = (body.read(field)?, body.offset(object, 8 * index)?);
            let ty = body.type_of(value)?;
            body.assign(Place::from(address).indirect(ty), value)?;
        }
        body.bit_cast(object, Type::I64).and_then(|bits| body.binary(Or, bits, self.tag))
    }

    /// A field of `word`, whose tag is checked.
    fn field(
        self,
        body: &mut FunctionBuilder,
        word: impl Into<Place>,
        index: i64,
        ty: Type,
    ) -> Result<Temporary> {
        let word = body.read(word)?;
        let tag = body.binary(And, word, self.tag)?;
        body.compare(Predicate::Ne, tag, self.tag).and_then(|is_other| body.begin_if(is_other))?;
        body.trap();
        body.end_if()?;
        let bits = body.binary(Xor, word, self.tag)?;
        let address = body.bit_cast(bits, Type::POINTER).and_then(|object| body.offset(object, 8 * index))?;
        body.read(Place::from(address).indirect(ty))
    }
}

/// One iteration, from the object that the loop carries and its counter. It gives the next object, whose first field has grown by
/// the counter.
type Step = fn(Tagged, &mut FunctionBuilder, Temporary, Temporary) -> Result<Temporary>;

const STEPS: [(&str, Step); 5] = [
    ("pairs", |it, body, state, count| {
        let first = it.field(body, state, 0, Type::I64)?;
        let sum = body.binary(Add, first, count)?;
        it.object(body, &[sum.into(), first.into()])
    }),
    ("closures", |it, body, state, count| {
        let prototype = Prototype::new(Type::I64, &[Type::I64; 2]);
        let code = define(body.unit(), "add", prototype.clone(), |body| {
            let captured = it.field(body, Place::Parameter(0), 1, Type::I64)?;
            body.binary(Add, captured, Place::Parameter(1)).and_then(|sum| body.return_value(sum))
        })?;
        let closure = it.object(body, &[Place::Function(code), count.into()])?;
        let (code, first) =
            (it.field(body, closure, 0, Type::POINTER)?, it.field(body, state, 0, Type::I64)?);
        let sum = body.call(
            midge_frontend::Callee::Indirect(code.into(), prototype),
            &[closure.into(), first.into()],
        )?;
        it.object(body, &[sum.into(), 0i64.into()])
    }),
    ("options", |it, body, state, count| {
        let option = body.begin_block(Type::I64)?;
        if_equal(body, [count.into(), 0i64.into()], |body| body.leave_block(option, 0i64))?;
        let some = it.object(body, &[count.into()])?;
        let (option, first) = (body.end_block(some)?, it.field(body, state, 0, Type::I64)?);
        let next = body.begin_block(Type::I64)?;
        if_equal(body, [option.into(), 0i64.into()], |body| body.leave_block(next, first))?;
        let sum = it.field(body, option, 0, Type::I64).and_then(|value| body.binary(Add, first, value))?;
        let sum = body.end_block(sum)?;
        it.object(body, &[sum.into(), 0i64.into()])
    }),
    ("nested boxes", |it, body, state, count| {
        let mut word = (0..3).try_fold(count, |inner, _| it.object(body, &[inner.into()]))?;
        word = (0..3).try_fold(word, |outer, _| it.field(body, outer, 0, Type::I64))?;
        let sum = it.field(body, state, 0, Type::I64).and_then(|first| body.binary(Add, first, word))?;
        it.object(body, &[sum.into(), 0i64.into()])
    }),
    ("boxed floats", |it, body, state, count| {
        let (first, signed) = (it.field(body, state, 0, Type::I64)?, midge_ir::Signedness::Signed);
        let mut boxed = |number| {
            body.convert(number, Type::F64, signed).and_then(|float| it.object(body, &[float.into()]))
        };
        let (left, right) = (boxed(first)?, boxed(count)?);
        let (left, right) = (it.field(body, left, 0, Type::F64)?, it.field(body, right, 0, Type::F64)?);
        let sum = body.binary(FAdd, left, right).and_then(|sum| body.convert(sum, Type::I64, signed))?;
        it.object(body, &[sum.into(), 0i64.into()])
    }),
];

/// An `f` that takes so many steps, and notes the object of the iteration `kept`, if there is one.
fn looping(tag: i64, step: Step, kept: Option<i64>) -> Result<ModuleBuilder> {
    let mut unit = ModuleBuilder::default();
    let allocate = unit.declare_function("allocate", &Prototype::new(Type::POINTER, &[Type::I64]))?;
    let note = unit.declare_function("note", &Prototype::new(Type::VOID, &[Type::I64]))?;
    unit.mark_allocator(allocate, Allocator::default())?;
    let it = Tagged { allocate, tag };
    define(&mut unit, "f", unary(), |body| {
        let state = body.variable("state", Type::I64)?;
        it.object(body, &[0i64.into(), 0i64.into()]).and_then(|first| body.assign(state, first))?;
        let ((_, count), current) = (body.begin_for(0i64, Place::Parameter(0))?, body.read(state)?);
        if let Some(kept) = kept {
            if_equal(body, [count.into(), kept.into()], |body| {
                body.binary(Xor, current, tag)
                    .and_then(|address| body.call(note, &[address.into()]).map(drop))
            })?;
        }
        step(it, body, current, count).and_then(|next| body.assign(state, next))?;
        body.end_loop()?;
        it.field(body, state, 0, Type::I64).and_then(|sum| body.return_value(sum))
    })?;
    Ok(unit)
}

#[test]
fn only_the_objects_that_escape_are_allocated() -> Result {
    let (low_bit, not_a_number) = (1, -4 << 48);
    for ((name, step), tag) in STEPS.into_iter().flat_map(|step| [(step, low_bit), (step, not_a_number)]) {
        for kept in [None, Some(10)] {
            let unit = looping(tag, step, kept)?;
            let (sum, notes) = call(&unit, Level::O2, 100);
            // SAFETY: what is noted is an object, and none is ever freed.
            let firsts =
                notes.iter().map(|&it| unsafe { *std::ptr::with_exposed_provenance::<i64>(it as usize) });
            assert_eq!(
                (sum, Vec::from_iter(firsts)),
                (Some(4950), Vec::from_iter(kept.map(|_| 45))),
                "{name}"
            );
            assert_eq!(ALLOCATIONS.take(), notes.len(), "{name}: {}", crate::text(&unit, Level::O2, "f"));
        }
    }
    Ok(())
}
