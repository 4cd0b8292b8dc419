//! The builder, tested by running what it builds at every level.

#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux"))]
mod abi;
mod checks;
mod control;
#[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), target_os = "linux"))]
mod dynamic;
mod mistakes;
mod places;
mod random;
mod values;

use midge_driver::{Level, Optimizer, Options, Pipeline};
use midge_frontend::{FunctionBuilder, ModuleBuilder, Place, Prototype, Result};
use midge_interp::{Limits, Problem};
use midge_ir::{Global, Module, Signedness, Type};

/// Declares and defines a function.
fn define(
    unit: &mut ModuleBuilder,
    name: &str,
    prototype: Prototype,
    build: impl FnOnce(&mut FunctionBuilder) -> Result,
) -> Result<Global> {
    let global = unit.declare_function(name, &prototype)?;
    let mut builder = unit.function(global)?;
    build(&mut builder)?;
    let body = builder.finish()?;
    unit.define(body);
    Ok(global)
}

/// Defines a `main` that returns zero at its end.
fn define_main(unit: &mut ModuleBuilder, build: impl FnOnce(&mut FunctionBuilder) -> Result) -> Result {
    let build = |body: &mut FunctionBuilder| build(body).and_then(|()| body.return_value(0));
    define(unit, "main", Prototype::new(Type::I32, &[]), build).map(drop)
}

fn printf(body: &mut FunctionBuilder, arguments: &[Place]) -> Result {
    let printf = match body.unit().find("printf") {
        Some(printf) => printf,
        None => {
            body.unit().declare_function("printf", &Prototype::new(Type::I32, &[Type::POINTER]).variadic())?
        }
    };
    body.call(printf, arguments).map(drop)
}

/// Prints a number and a space.
fn show(body: &mut FunctionBuilder, number: impl Into<Place>) -> Result {
    let number = body.read(number)?;
    let signedness =
        if body.type_of(number)? == Type::BOOL { Signedness::Unsigned } else { Signedness::Signed };
    let number = body.convert(number, Type::I64, signedness)?;
    printf(body, &[Place::string("%ld "), number.into()])
}

/// The module after a level's passes, as a back end would read it.
fn optimise(unit: &ModuleBuilder, level: Level) -> Module {
    let mut module = unit.module().clone();
    midge_analysis::verify_module(&module).unwrap();
    let options = Options { pipeline: Pipeline::for_level(level), verify_each: true, ..Options::default() };
    Optimizer::new(options).optimize(&mut module).unwrap();
    let text = midge_llvm::to_string(&module);
    assert!(!text.replace(midge_ir::ADDRESS_BITS, "").contains("midge."), "{text}");
    midge_llvm::read(text.as_bytes()).unwrap()
}

/// The text of one function at a level.
fn text(unit: &ModuleBuilder, level: Level, name: &str) -> String {
    let module = optimise(unit, level);
    midge_llvm::function_to_string(
        &module,
        module.body(module.find_global(name.as_bytes()).unwrap()).unwrap(),
    )
}

/// What `main` prints, which must be the same at every level, followed by `trap` if it ends in one.
fn output(unit: &ModuleBuilder) -> String {
    let [first, others @ ..] = [Level::O0, Level::O1, Level::O2].map(|level| {
        let mut printed = Vec::new();
        match midge_interp::run_main(&optimise(unit, level), &[], &mut printed, Limits::default()) {
            Ok(_) => {}
            Err(error) if matches!(error.problem, Problem::Aborted) => printed.extend(b"trap"),
            Err(error) => panic!("{level:?}: {error}"),
        }
        String::from_utf8(printed).unwrap().trim_end().to_owned()
    });
    others.iter().for_each(|other| assert_eq!(&first, other));
    first
}

/// What a `main` that `build` makes prints.
fn run(build: impl FnOnce(&mut FunctionBuilder) -> Result) -> String {
    let mut unit = ModuleBuilder::default();
    define_main(&mut unit, build).unwrap();
    output(&unit)
}
