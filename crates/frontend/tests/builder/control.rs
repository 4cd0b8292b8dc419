//! Conditionals, loops, labels and the hints for inlining.

use midge_driver::Level;
use midge_frontend::{CallHints, Inlining, ModuleBuilder, Place, Prototype, Result};
use midge_ir::{BinaryOp, Predicate, Type};

use crate::{define, define_main, run, show, text};

#[test]
fn break_and_continue_name_their_loops() {
    let printed = run(|body| {
        let (outer, row) = body.begin_for(0, 9)?;
        let column = body.variable("column", Type::I32)?;
        body.assign(column, 0)?;
        let inner = body.begin_loop();
        let is_inside = body.compare(Predicate::Slt, column, row)?;
        body.break_unless(inner, is_inside)?;
        let next = body.binary(BinaryOp::Add, column, 1)?;
        body.assign(column, next)?;
        let (skips, ends) = (body.compare(Predicate::Eq, row, 2)?, body.compare(Predicate::Eq, next, 4)?);
        body.begin_if(skips)?;
        body.continue_loop(outer)?;
        show(body, -1)?;
        body.begin_else()?;
        body.begin_if(ends)?;
        body.break_loop(outer)?;
        body.end_if()?;
        show(body, next)?;
        body.end_if()?;
        body.end_loop()?;
        show(body, 0)?;
        body.end_loop()
    });
    assert_eq!(printed, "0 1 0 1 2 3 0 1 2 3");
}

#[test]
fn labels_make_a_loop_with_two_entries() {
    let printed = run(|body| {
        let (_, entry) = body.begin_for(0, 3)?;
        let fuel = body.variable("fuel", Type::I32)?;
        let [ping, pong, done] = [(); 3].map(|()| body.label());
        body.assign(fuel, 3)?;
        body.switch(entry, &[(0, ping), (1, pong)], done)?;
        for (label, mark, other) in [(ping, 1, pong), (pong, 2, ping)] {
            body.place_label(label)?;
            show(body, mark)?;
            let left = body.binary(BinaryOp::Sub, fuel, 1)?;
            body.assign(fuel, left)?;
            let goes_on = body.compare(Predicate::Ne, left, 0)?;
            body.branch(goes_on, other, done)?;
        }
        body.place_label(done)?;
        show(body, 0)?;
        body.end_loop()
    });
    assert_eq!(printed, "1 2 1 0 2 1 2 0 0");
}

#[test]
fn a_function_whose_every_path_returns_needs_no_last_return() -> Result {
    define(&mut ModuleBuilder::default(), "f", Prototype::new(Type::I32, &[Type::BOOL]), |body| {
        body.begin_if(Place::Parameter(0))?;
        body.return_value(1)?;
        body.begin_else()?;
        body.begin_loop();
        body.end_loop()?;
        body.end_if()
    })
    .map(drop)
}

#[test]
fn the_hint_of_a_call_wins_over_that_of_its_callee() -> Result {
    use Inlining::{Always, ByCost, Never};
    for (level, callee, call, stays) in [
        (Level::O2, ByCost, ByCost, false),
        (Level::O2, Never, ByCost, true),
        (Level::O2, Always, Never, true),
        (Level::O0, ByCost, ByCost, true),
        (Level::O0, Always, ByCost, false),
        (Level::O0, Never, Always, false),
    ] {
        let unit = &mut ModuleBuilder::default();
        let inner = define(unit, "inner", Prototype::new(Type::VOID, &[]), |body| {
            body.set_inlining(callee);
            show(body, 1)
        })?;
        define_main(unit, |body| {
            body.call_with(inner, &[], CallHints { inlining: call, ..CallHints::default() }).map(drop)
        })?;
        assert_eq!(text(unit, level, "main").contains("@inner"), stays, "{level:?} {callee:?} {call:?}");
    }
    Ok(())
}
