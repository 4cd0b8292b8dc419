//! Atomics, vectors, constants with members, blocks that have values, and what prototypes and runtimes say.

use midge_driver::Level;
use midge_frontend::{ModuleBuilder, Place, Prototype, Result};
use midge_ir::{AtomicOp, AtomicOrdering, BinaryOp, Predicate, Type};

use crate::{define, define_main, output, run, show, text};

#[test]
fn atomic_operations_give_what_was_there() {
    let printed = run(|body| {
        let cell = Place::Static(body.unit().declare_thread_local("cell", 5i64)?);
        let before = body.modify(AtomicOp::Add, &cell, 2i64)?;
        let [seen, failed] = body.compare_exchange(&cell, 5i64, 0i64)?;
        let [_, succeeded] = body.compare_exchange(&cell, 7i64, 9i64)?;
        body.fence(AtomicOrdering::Acquire)?;
        [before, seen, failed, succeeded].into_iter().try_for_each(|value| show(body, value))?;
        show(body, cell.atomic(AtomicOrdering::Acquire))
    });
    assert_eq!(printed, "5 7 0 1 9");
}

#[test]
fn vectors_work_lane_by_lane() {
    let printed = run(|body| {
        let ty = body.unit().vector(Type::I32, 4)?;
        let (counting, tens) =
            (Place::Members(ty, [1, 2, 3, 4].map(Place::from).into()), body.splat(ty, 10)?);
        let product = body.binary(BinaryOp::Mul, &counting, tens)?;
        let is_small = body.compare(Predicate::Slt, &counting, Place::Members(ty, vec![3.into(); 4]))?;
        let chosen = body.select(is_small, product, &counting)?;
        let changed = body.with_lane(chosen, 3, 7)?;
        let mixed = body.shuffle(changed, tens, &[3, 2, 1, 4])?;
        (0..4).try_for_each(|index| body.lane(mixed, index).and_then(|lane| show(body, lane)))?;
        body.bit_cast(1.0, Type::I64).and_then(|bits| show(body, bits))
    });
    assert_eq!(printed, format!("7 3 20 10 {}", 1f64.to_bits()));
}

#[test]
fn a_struct_may_be_a_constant_or_end_in_a_counted_array() {
    let printed = run(|body| {
        let pair = body.unit().declare_struct("pair", &[("flag", Type::BOOL), ("count", Type::I64)])?;
        let first =
            body.unit().declare_static("first", Place::Members(pair, vec![true.into(), 6i64.into()]))?;
        show(body, Place::Static(first).field("flag"))?;

        let (items, room) = (body.unit().counted_array(Type::I64)?, body.unit().array(Type::I64, 4)?);
        let list = body.unit().declare_struct("list", &[("tag", Type::I8), ("items", items)])?;
        let room = Place::from(body.variable("room", room)?);
        let items = room.clone().address().indirect(list).field("items");
        body.assign(items.clone().length(), 2i64)?;
        body.assign(items.clone().element(1i64), Place::Static(first).field("count"))?;
        show(body, room.element(3i64))?;
        show(body, items.element(2i64))
    });
    assert_eq!(printed, "1 6 trap");
}

#[test]
fn temporaries_outlive_the_labels_of_a_block() {
    let printed = run(|body| {
        let (_, count) = body.begin_for(0i64, 3i64)?;
        let (hundreds, block) = (body.binary(BinaryOp::Mul, count, 100i64)?, body.begin_block(Type::I64)?);
        let [one, other] = [body.label(), body.label()];
        body.switch(count, &[(1, one)], other)?;
        body.place_label(one)?;
        body.leave_block(block, 7i64)?;
        body.place_label(other)?;
        let value = body.end_block(9i64)?;
        body.binary(BinaryOp::Add, hundreds, value).and_then(|sum| show(body, sum))?;
        body.end_loop()
    });
    assert_eq!(printed, "9 107 209");
}

#[test]
fn pure_calls_are_merged_and_volatile_reads_are_not() -> Result {
    let (mut unit, prototype) = (ModuleBuilder::default(), Prototype::new(Type::I64, &[Type::POINTER]));
    let hash = unit.declare_function("hash", &prototype.clone().pure())?;
    define(&mut unit, "twice", prototype, |body| {
        let mut sum = body.read(0i64)?;
        for _ in 0..2 {
            let result = body.call(hash, &[Place::Parameter(0)])?;
            sum = body.binary(BinaryOp::Add, sum, result)?;
            sum = body.binary(BinaryOp::Add, sum, Place::Parameter(0).indirect(Type::I64).volatile())?;
        }
        body.return_value(sum)
    })?;
    let code = text(&unit, Level::O2, "twice");
    assert_eq!(["@hash(", "load volatile"].map(|it| code.matches(it).count()), [1, 2], "{code}");
    Ok(())
}

#[test]
fn the_structs_of_a_runtime_get_names_for_their_fields() -> Result {
    let runtime = "%struct.Cell = type { i8, i64 }
        @cell = global %struct.Cell { i8 1, i64 20 }
        define i64 @value(ptr %cell) {
          %at = getelementptr %struct.Cell, ptr %cell, i32 0, i32 1
          %value = load i64, ptr %at
          ret i64 %value
        }";
    let mut unit = ModuleBuilder::new(midge_llvm::read(runtime.as_bytes()).unwrap());
    unit.import_struct("struct.Cell", &["tag", "value"])?;
    let value = unit.import_function("value", &Prototype::new(Type::I64, &[Type::POINTER]))?;
    let wrong = unit.import_function("value", &Prototype::new(Type::I64, &[])).unwrap_err();
    assert_eq!(wrong.to_string(), "the module has a `value` of another type");
    let cell = Place::Static(unit.find("cell").unwrap());
    define_main(&mut unit, |body| {
        show(body, cell.clone().field("value"))?;
        body.assign(cell.clone().field("value"), 30i64)?;
        body.call(value, &[cell.address()]).and_then(|result| show(body, result))
    })?;
    assert_eq!(output(&unit), "20 30");
    Ok(())
}
