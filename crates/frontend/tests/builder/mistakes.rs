//! Each mistake has an error that names it.

use midge_frontend::{Check, FunctionBuilder, ModuleBuilder, Place, Prototype, Result};
use midge_ir::{BinaryOp, Flags, Global, Intrinsic, Predicate, Signedness, Type};

use crate::define;

/// Checks the error of building `i32 f(i64)`.
#[track_caller]
fn check<T>(expected: &str, build: impl FnOnce(&mut FunctionBuilder) -> Result<T>) {
    let prototype = Prototype::new(Type::I32, &[Type::I64]);
    let error =
        define(&mut ModuleBuilder::default(), "f", prototype, |body| build(body).map(drop)).unwrap_err();
    assert!(error.to_string().starts_with(expected), "{error}");
}

fn own(body: &mut FunctionBuilder) -> Global {
    body.unit().find("f").unwrap()
}

#[test]
fn types() {
    check("the second operand of `add` must have type i32, not i64", |body| {
        body.binary(BinaryOp::Add, 1, 2i64)
    });
    check("an operand of `fadd` must be a floating-point number, not i32", |body| {
        body.binary(BinaryOp::FAdd, 1, 2)
    });
    check("an operand of `compare` must be an integer or a pointer", |body| {
        body.compare(Predicate::Eq, 1.0, 2.0)
    });
    check("`and` cannot make that promise", |body| body.binary_with(BinaryOp::And, Flags::NSW, 1, 2));
    check("a condition must have type i1, not i32", |body| body.begin_if(1));
    check("the assigned value must have type i64, not double", |body| body.assign(Place::Parameter(0), 1.0));
    check("the result must have type i32, not void", |body| body.return_nothing());
    check("256 does not fit in i8", |body| body.read(Place::Int(Type::I8, 256)));
    check("ptr cannot be converted to double", |body| {
        body.convert(Place::Null, Type::F64, Signedness::Signed)
    });
    check("the operand of `bswap` must be an even", |body| {
        body.intrinsic(Intrinsic::ByteSwap, &[true.into()])
    });
    check("the type void is neither", |body| body.variable("x", Type::VOID));
    check("[i8] has no fixed size", |body| {
        body.unit().counted_array(Type::I8).and_then(|ty| body.variable("x", ty))
    });
    check("[4294967296 x i8] is too large", |body| body.unit().array(Type::I8, 1 << 32));
    check("a type may be nested at most 64", |body| {
        (0..99).try_fold(Type::I8, |ty, _| body.unit().array(ty, 1))
    });
    check("[300 x i8], as one value, is too large", |body| {
        let ty = body.unit().array(Type::I8, 300)?;
        body.variable("x", ty).and_then(|x| body.read(x))
    });
}

#[test]
fn places() {
    check("there is no parameter 1: the function has 1", |body| body.read(Place::Parameter(1)));
    check("what is followed must have type ptr, not i64", |body| {
        body.read(Place::Parameter(0).indirect(Type::I8))
    });
    check("what a field is taken from must be a struct, not i64", |body| {
        body.read(Place::Parameter(0).field("x"))
    });
    check("what is indexed or measured must be an array, not i64", |body| {
        body.read(Place::Parameter(0).length())
    });
    check("a literal is not in memory", |body| body.assign(1, 2));
    check("a temporary is not in memory", |body| {
        body.read(1).and_then(|one| body.read(Place::from(one).address()))
    });
    check("only a checked variable", |body| body.variable("x", Type::I8).and_then(|x| body.unassign(x)));
    check("point has no field `z`", |body| {
        let point = body.unit().declare_struct("point", &[("x", Type::I8)])?;
        body.read(Place::Zero(point).field("z"))
    });
    check("a constant cannot be assigned", |body| {
        let table = body.unit().declare_table("table", Type::I32, &[1.into()])?;
        body.assign(Place::Static(table).element(0), 2)
    });
    check("a place may be nested at most 200", |body| {
        body.read((0..500).fold(Place::Null, |place, _| place.indirect(Type::POINTER)))
    });
}

#[test]
fn declarations_and_calls() {
    let nothing = Prototype::new(Type::VOID, &[]);
    check("`f` is declared twice", |body| body.unit().declare_static("f", 0));
    check("`pair.x` is declared twice", |body| body.unit().declare_struct("pair", &[("x", Type::I8); 2]));
    check("`llvm.trap` cannot be a name", |body| body.unit().declare_function("llvm.trap", &nothing));
    check("the first value of a static must be a constant", |body| {
        body.unit().declare_static("s", Place::Parameter(0))
    });
    check("`s` is not a function", |body| {
        body.unit().import_static("s", Type::I8).and_then(|s| body.call(s, &[]))
    });
    check("a source location is given before", |body| body.set_location(1, 1));
    check("there is no parameter 1", |body| {
        let prototype = Prototype::new(Type::VOID, &[Type::I8]).with_unsigned_parameter(1);
        body.unit().declare_function("takes_byte", &prototype).map(drop)
    });
    let on_own = |expected, act: fn(&mut FunctionBuilder, Global) -> Result| {
        check(expected, |body| {
            let f = own(body);
            act(body, f)
        })
    };
    on_own("`f` is not a static", |body, f| body.read(Place::Static(f)).map(drop));
    on_own("`f` takes 1 arguments, not 0", |body, f| body.call(f, &[]).map(drop));
    on_own("argument 1 of `f` must have type i64, not i32", |body, f| body.call(f, &[1.into()]).map(drop));
    on_own("`f` cannot be hidden before", |body, f| body.unit().hide(f));
    on_own("a parameter of the handler must have type ptr", |body, f| {
        body.unit().on_failure(Check::Assigned, f)
    });
    check("the result of a call that returns nothing", |body| {
        let g = body.unit().declare_function("g", &nothing)?;
        body.call(g, &[]).and_then(|result| body.read(result))
    });
}

#[test]
fn control() {
    check("`f` can reach its end without returning a value", |_| Ok(()));
    check("`end_loop` does not fit here: the innermost open construct is an `if`", |body| {
        body.begin_if(true).and_then(|()| body.end_loop())
    });
    check("`finish` does not fit here: the innermost open construct is a loop", |body| Ok(body.begin_loop()));
    check("`begin_else` does not fit", |body| body.begin_else());
    check("the loop has already ended", |body| {
        let first = body.begin_loop();
        body.end_loop()?;
        body.begin_loop();
        body.break_loop(first)
    });
    check("a temporary is used outside the arm", |body| {
        body.begin_if(true)?;
        let inner = body.read(1)?;
        body.begin_else()?;
        body.read(inner)
    });
    check("a temporary is used outside the arm", |body| {
        let (early, label) = (body.read(1)?, body.label());
        body.place_label(label)?;
        body.read(early)
    });
    check("a label is placed outside the arm", |body| {
        let label = body.label();
        body.begin_if(true)?;
        body.place_label(label)
    });
    check("a label is placed twice", |body| {
        let label = body.label();
        body.place_label(label).and_then(|()| body.place_label(label))
    });
    check("a label is jumped to but never placed", |body| {
        let label = body.label();
        body.jump(label)
    });
    check("the switch has two cases for 255", |body| {
        let label = body.label();
        body.switch(Place::Zero(Type::I8), &[(-1, label), (255, label)], label)
    });
    check("the variable belongs to another builder", |body| {
        let (x, f) = (body.parameter(0, "x")?, own(body));
        body.unit().function(f)?.read(x)
    });
}
