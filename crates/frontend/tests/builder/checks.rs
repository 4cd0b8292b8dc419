//! Checked variables and bounds checks.

use midge_driver::Level;
use midge_frontend::{
    BoundsCheck, CallHints, Check, FunctionBuilder, Inlining, ModuleBuilder, Place, Prototype, Result,
};
use midge_ir::{Bounds, Predicate, Type};
use midge_transforms::assigned::{Class, classify};

use crate::{define, define_main, output, printf, run, show, text};

fn with_handlers() -> Result<ModuleBuilder> {
    let mut unit = ModuleBuilder::default();
    let handlers = [
        (Check::Assigned, "no %s ", &[Type::POINTER][..]),
        (Check::InBounds, "%ld of %ld ", &[Type::I64; 2]),
    ];
    for (check, format, params) in handlers {
        let handler = define(&mut unit, &format!("{check:?}"), Prototype::new(Type::VOID, params), |body| {
            body.set_inlining(Inlining::Never);
            let arguments = (0..params.len() as u32).map(Place::Parameter);
            printf(body, &[Place::string(format)].into_iter().chain(arguments).collect::<Vec<_>>())
        })?;
        unit.on_failure(check, handler)?;
    }
    Ok(unit)
}

#[test]
fn a_checked_variable_fails_on_just_the_paths_that_do_not_assign_it() -> Result {
    let unit = &mut with_handlers()?;
    define_main(unit, |body| {
        let (x, (_, round)) = (body.checked_variable("x", Type::I32)?, body.begin_for(0, 5)?);
        let (is_first, is_late) =
            (body.compare(Predicate::Eq, round, 0)?, body.compare(Predicate::Eq, round, 3)?);
        body.begin_if(is_first)?;
        body.assign(x, 8)?;
        body.end_if()?;
        body.begin_if(is_late)?;
        body.unassign(x)?;
        body.end_if()?;
        show(body, x)?;
        body.end_loop()
    })?;
    assert_eq!(output(unit), "8 8 8 no x trap");
    Ok(())
}

#[test]
fn a_struct_is_assigned_only_as_a_whole() {
    let printed = run(|body| {
        let pair = body.unit().declare_struct("pair", &[("first", Type::I64), ("second", Type::I8)])?;
        let [a, b, c] = ["a", "b", "c"].map(|name| Place::from(body.checked_variable(name, pair).unwrap()));
        body.assign(&a, Place::Zero(pair))?;
        body.assign(a.clone().field("first"), 4i64)?;
        body.assign(&b, a)?;
        show(body, b.field("first"))?;
        body.assign(c.field("first"), 5i64)
    });
    assert_eq!(printed, "4 trap");
}

#[test]
fn variables_are_classed_and_certain_ones_are_not_checked() -> Result {
    let unit = &mut with_handlers()?;
    let f = define(unit, "f", Prototype::new(Type::VOID, &[Type::BOOL]), |body| {
        let names = ["once", "both", "maybe", "never"];
        let [once, both, maybe, never] = names.map(|name| body.checked_variable(name, Type::I32).unwrap());
        body.assign(once, 1)?;
        body.begin_if(Place::Parameter(0))?;
        body.assign(both, 2)?;
        body.assign(maybe, 3)?;
        body.begin_else()?;
        body.assign(both, 4)?;
        body.end_if()?;
        [once, both, maybe, never].into_iter().try_for_each(|variable| show(body, variable))
    })?;
    let classes = classify(unit.module().body(f).unwrap(), unit.module());
    assert_eq!(
        classes[1..].iter().map(|&(_, class)| class).collect::<Vec<_>>(),
        [Class::AssignedOnce, Class::Assigned, Class::PossiblyUnassigned, Class::UsedUnassigned]
    );
    let text = text(unit, Level::O0, "f");
    assert_eq!((text.matches("@Assigned").count(), text.matches("phi i1").count()), (2, 1), "{text}");
    Ok(())
}

#[test]
fn an_index_is_checked_at_both_ends() -> Result {
    for (index, expected) in [(3, "0"), (4, "4 of 4 trap"), (-1, "-1 of 4 trap")] {
        let unit = &mut with_handlers()?;
        let (row, index) = (unit.array(Type::I32, 4)?, unit.declare_static("index", index)?);
        let row = unit.declare_static("row", Place::Zero(row))?;
        define_main(unit, |body| show(body, Place::Static(row).element(Place::Static(index))))?;
        assert_eq!(output(unit), expected);
    }
    Ok(())
}

#[test]
fn a_call_in_bounds_drops_only_marked_checks_and_only_where_the_mark_is_passed_on() -> Result {
    use Bounds::{Checked, InBounds, Inherited};
    use BoundsCheck::{Always, Marked, Never};
    for (check, inner, outer, stays) in [
        (Marked, Checked, Checked, true),
        (Marked, InBounds, Checked, false),
        (Marked, Inherited, InBounds, false),
        (Marked, Inherited, Checked, true),
        (Marked, Inherited, Inherited, true),
        (Marked, Checked, InBounds, true),
        (Always, Inherited, InBounds, true),
        (Never, Checked, Checked, false),
    ] {
        let unit = &mut with_handlers()?;
        let (array, prototype) =
            (unit.counted_array(Type::I64)?, Prototype::new(Type::I64, &[Type::POINTER, Type::I64]));
        let mut callee = define(unit, "get", prototype.clone(), |body| {
            body.return_value(Place::Parameter(0).indirect(array).element_with(Place::Parameter(1), check))
        })?;
        for (name, bounds) in [("inner", inner), ("outer", outer)] {
            callee = define(unit, name, prototype.clone(), |body| {
                let result = body.call_with(
                    callee,
                    &[0, 1].map(Place::Parameter),
                    CallHints { bounds, ..CallHints::default() },
                )?;
                body.return_value(result)
            })?;
        }
        for level in [Level::O1, Level::O2] {
            let text = text(unit, level, "outer");
            assert_eq!(text.contains("@InBounds"), stays, "{check:?} {inner:?} {outer:?}\n{text}");
        }
    }
    Ok(())
}

#[test]
fn a_check_of_one_s_own_can_be_marked() -> Result {
    let mut unit = ModuleBuilder::default();
    let asks = define(&mut unit, "asks", Prototype::new(Type::BOOL, &[]), |body| {
        body.set_inlining(Inlining::Always);
        let answer = body.checks_bounds();
        body.return_value(answer)
    })?;
    define_main(&mut unit, |body| {
        let plain = body.call(asks, &[])?;
        show(body, plain)?;
        let trusted =
            body.call_with(asks, &[], CallHints { bounds: Bounds::InBounds, ..CallHints::default() })?;
        show(body, trusted)
    })?;
    assert_eq!(output(&unit), "1 0");
    Ok(())
}

#[test]
fn a_loop_over_an_array_loses_its_checks_although_it_writes_words() -> Result {
    let unit = &mut with_handlers()?;
    let array = Place::Parameter(0).indirect(unit.counted_array(Type::I64)?);
    define(unit, "fill", Prototype::new(Type::VOID, &[Type::POINTER]), |body: &mut FunctionBuilder| {
        let (_, index) = body.begin_for(0i64, array.clone().length())?;
        body.assign(array.element(index), index)?;
        body.end_loop()
    })?;
    let text = text(unit, Level::O2, "fill");
    assert!(!text.contains("@InBounds"), "{text}");
    Ok(())
}
