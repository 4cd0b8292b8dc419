//! Each kind of place, and arithmetic on them.

use midge_driver::Level;
use midge_frontend::{Callee, ModuleBuilder, Place, Prototype, Result};
use midge_ir::{BinaryOp, FloatPredicate, Intrinsic, Predicate, Signedness, Type};

use crate::{define, define_main, output, printf, run, show, text};

#[test]
fn nested_places_are_read_assigned_and_retargeted() {
    let printed = run(|body| {
        let row = body.unit().array(Type::I16, 3)?;
        let grid =
            body.unit().declare_struct("grid", &[("tag", Type::I8), ("row", row), ("top", Type::I64)])?;
        let [a, b] = [body.variable("a", grid)?, body.variable("b", grid)?].map(Place::from);
        let mut top = a.clone().field("row").element(a.clone().field("top"));
        body.assign(a.clone().field("top"), 2i64)?;
        body.assign(&top, Place::Int(Type::I16, -7))?;
        body.assign(&b, &a)?;
        body.assign(&top, Place::Int(Type::I16, 9))?;
        show(body, &top)?;
        assert_eq!(top.retarget(&a, &b), 2);
        show(body, &top)?;

        let pointer = body.read(top.address())?;
        body.assign(Place::from(pointer).indirect(Type::I16), Place::Int(Type::I16, 5))?;
        let snapshot = body.read(&b)?;
        body.assign(&b, Place::Zero(grid))?;
        show(body, Place::from(snapshot).field("row").element(2))?;
        show(body, b.clone().field("row").element(2))?;
        show(body, b.field("row").length())?;
        show(body, Place::SizeOf(grid))
    });
    assert_eq!(printed, "9 -7 5 0 3 16");
}

#[test]
fn a_counted_array_knows_its_length() {
    let printed = run(|body| {
        let malloc = body.unit().declare_function("malloc", &Prototype::new(Type::POINTER, &[Type::I64]))?;
        let ty = body.unit().counted_array(Type::int(128))?;
        let size = body.array_size(ty, 3)?;
        let array = Place::from(body.call(malloc, &[size.into()])?).indirect(ty);
        body.assign(array.clone().length().address().indirect(Type::I64), 3i64)?;
        body.assign(array.clone().element(2), Place::Int(Type::int(128), 11))?;
        for length in [3, -1, i64::MAX / 8] {
            let size = body.array_size(ty, length)?;
            show(body, size)?;
        }
        show(body, array.clone().length())?;
        show(body, array.clone().element(2))?;
        show(body, array.element(3))
    });
    assert_eq!(printed, "64 -1 -1 3 11 trap");
}

#[test]
fn statics_parameters_strings_and_methods() -> Result {
    let unit = &mut ModuleBuilder::default();
    let calls = unit.declare_static("calls", 40)?;
    let method = Prototype::new(Type::I32, &[Type::I32]);
    let mut methods = Vec::new();
    for (name, op) in [("double", BinaryOp::Add), ("square", BinaryOp::Mul)] {
        methods.push(Place::Function(define(unit, name, method.clone(), |body| {
            let (count, x) = (body.binary(BinaryOp::Add, Place::Static(calls), 1)?, body.parameter(0, "x")?);
            body.assign(Place::Static(calls), count)?;
            let result = body.binary(op, x, Place::Parameter(0))?;
            body.assign(Place::Parameter(0), result)?;
            body.return_value(x)
        })?));
    }
    let table = unit.declare_table("table", Type::POINTER, &methods)?;
    let greeting = unit.declare_static("greeting", Place::string("hello"))?;
    define_main(unit, |body| {
        let object = Place::from(body.variable("object", Type::POINTER)?);
        let is_null = body.compare(Predicate::Eq, &object, Place::Null)?;
        show(body, is_null)?;
        body.assign(&object, Place::Static(table).address())?;
        for target in [object.address().method(1), methods[0].clone()] {
            let result = body.call(Callee::Indirect(target, method.clone()), &[5.into()])?;
            show(body, result)?;
        }
        show(body, Place::Static(calls))?;
        let tail = body.offset(Place::Static(greeting), 3)?;
        printf(body, &[tail.into()])
    })?;
    assert_eq!(output(unit), "1 25 10 42 lo");
    Ok(())
}

#[test]
fn arithmetic_and_conversions() {
    let printed = run(|body| {
        let sum = Place::from(body.intrinsic(Intrinsic::SAddOverflow, &[i32::MAX.into(), 2.into()])?);
        show(body, sum.clone().field("value"))?;
        show(body, sum.field("overflowed"))?;
        let byte = body.not(Place::Int(Type::I8, 1))?;
        for signedness in [Signedness::Signed, Signedness::Unsigned] {
            let real = body.convert(byte, Type::F32, signedness)?;
            let real = body.convert(real, Type::F64, signedness)?;
            let (minus, is_small) =
                (body.negate(real)?, body.compare_floats(FloatPredicate::Olt, real, 0.5)?);
            let size = body.select(is_small, minus, real)?;
            show(body, size)?;
        }
        let minus = body.negate(3)?;
        show(body, minus)
    });
    assert_eq!(printed, "-2147483647 1 2 254 -3");
}

#[test]
fn variables_become_values_that_remember_them() -> Result {
    let unit = &mut ModuleBuilder::default();
    define(unit, "f", Prototype::new(Type::I32, &[Type::I32]), |body| {
        let (limit, total) = (body.parameter(0, "limit")?, body.variable("total", Type::I32)?);
        let (_, count) = body.begin_for(0, limit)?;
        let sum = body.binary(BinaryOp::Xor, total, count)?;
        body.assign(total, sum)?;
        body.end_loop()?;
        body.return_value(total)
    })?;
    let text = text(unit, Level::O1, "f");
    assert!(text.contains("%total = phi") && text.contains("%limit") && !text.contains("alloca"), "{text}");
    Ok(())
}

#[test]
fn locations_survive_inlining_and_names_stay_text() -> Result {
    let unit = &mut ModuleBuilder::default();
    unit.set_source_file("/src", "a \"b\"\\é.toy");
    let inner = define(unit, "in\"ner", Prototype::new(Type::VOID, &[]), |body| {
        show(body, 1)?;
        body.set_location(20, 3)?;
        show(body, 2)
    })?;
    unit.hide(inner)?;
    define_main(unit, |body| {
        body.set_location(7, 5)?;
        body.call(inner, &[]).map(drop)
    })?;
    assert_eq!(output(unit), "1 2");
    let text = midge_llvm::to_string(&crate::optimise(unit, Level::O2));
    let inlined = |line: &str| line.contains("line: 20, column: 3") && line.contains("inlinedAt");
    assert!(text.lines().any(inlined) && text.contains(r#""a \22b\22\5C\C3\A9.toy""#), "{text}");
    Ok(())
}
