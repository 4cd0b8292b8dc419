//! Worlds: what a redefinition redoes, and what it leaves.

mod parity;
mod random;

use midge_driver::{Optimizer, Options, World, Worlds};
use midge_frontend::{FunctionBuilder, Inlining, ModuleBuilder, Place, Prototype, Result};
use midge_ir::{BinaryOp, Function, Global, Type};

/// A program of functions from `i32` to `i32`.
struct Program {
    unit: ModuleBuilder,
    worlds: Worlds,
}

fn prototype() -> Prototype {
    Prototype::new(Type::I32, &[Type::I32])
}

fn new_worlds() -> Worlds {
    Worlds::new(Optimizer::new(Options { verify_each: true, ..Options::default() }))
}

impl Program {
    fn new() -> Self {
        Self { unit: ModuleBuilder::default(), worlds: new_worlds() }
    }

    fn global(&mut self, name: &str) -> Global {
        self.unit.find(name).unwrap_or_else(|| self.unit.declare_function(name, &prototype()).unwrap())
    }

    fn define(&mut self, name: &str, build: impl FnOnce(&mut FunctionBuilder) -> Result<Place>) {
        let global = self.global(name);
        let mut body = self.unit.function(global).unwrap();
        build(&mut body).and_then(|result| body.return_value(result)).unwrap();
        let body = body.finish().unwrap();
        self.worlds.define(self.unit.module_mut(), body).unwrap();
    }

    /// Defines a function that adds `amount` to its argument.
    fn leaf(&mut self, name: &str, inlining: Inlining, amount: i32) {
        self.define(name, |body| {
            body.set_inlining(inlining);
            Ok(body.binary(BinaryOp::Add, Place::Parameter(0), amount)?.into())
        });
    }

    /// Defines a function that is never inlined and that passes its argument to `callee`.
    fn caller(&mut self, name: &str, callee: &str) {
        let callee = self.global(callee);
        self.define(name, |body| {
            body.set_inlining(Inlining::Never);
            Ok(body.call(callee, &[Place::Parameter(0)])?.into())
        });
    }

    /// Updates `root`, and names the functions that were optimised and those that a back end must compile.
    fn update(&mut self, root: &str) -> [String; 2] {
        let (root, module) = (self.global(root), self.unit.module());
        let update = self.worlds.update(module, &[root]).unwrap();
        let lists = [update.optimised().to_vec(), update.bodies().map(Function::global).collect()];
        update.commit();
        lists.map(|list| {
            let mut names: Vec<_> =
                list.iter().map(|&global| module.globals[global].name.to_string()).collect();
            names.sort();
            names.join(" ")
        })
    }

    fn text(&mut self, name: &str, world: World) -> Option<String> {
        let global = self.global(name);
        Some(midge_llvm::function_to_string(self.unit.module(), &self.worlds.version(global, world)?.body))
    }
}

/// `top` calls `middle`, which calls `low`, which inlines `leaf`. Nothing calls `other`.
fn tower() -> Program {
    let mut program = Program::new();
    program.leaf("leaf", Inlining::ByCost, 1);
    program.leaf("other", Inlining::ByCost, 1);
    [("low", "leaf"), ("middle", "low"), ("top", "middle")]
        .iter()
        .for_each(|(name, callee)| program.caller(name, callee));
    assert_eq!(program.update("top"), ["leaf low middle top", "low middle top"]);
    program
}

#[test]
fn only_what_is_needed_is_optimised_and_only_once() {
    let mut program = tower();
    assert_eq!(program.update("top"), ["", ""]);
    program.leaf("other", Inlining::ByCost, 2);
    assert_eq!(program.update("top"), ["", ""]);
    assert_eq!(program.update("other"), ["other", "other"]);
}

#[test]
fn a_change_stops_at_a_result_that_comes_out_the_same() {
    let mut program = tower();
    program.leaf("leaf", Inlining::ByCost, 2);
    assert_eq!(program.update("top"), ["leaf low middle", "low"]);
    program.define("leaf", |body| {
        let amount = body.binary(BinaryOp::Mul, 1, 2)?;
        Ok(body.binary(BinaryOp::Add, Place::Parameter(0), amount)?.into())
    });
    assert_eq!(program.update("top"), ["leaf", ""]);
}

#[test]
fn a_fact_about_a_callee_that_is_not_inlined_is_a_dependency() {
    let mut program = tower();
    program.define("leaf", |body| {
        body.trap();
        Ok(0.into())
    });
    program.update("top");
    assert!(program.text("top", program.worlds.current()).unwrap().contains("unreachable"));
    program.leaf("leaf", Inlining::ByCost, 1);
    program.update("top");
    assert!(program.text("top", program.worlds.current()).unwrap().contains("ret i32"));
}

#[test]
fn older_worlds_keep_their_code_until_it_is_released() {
    let mut program = tower();
    let old = program.worlds.current();
    program.leaf("leaf", Inlining::ByCost, 77);
    let new = program.worlds.current();
    assert_eq!(program.text("low", new), None);
    program.update("top");

    let [top, middle] = ["top", "middle"].map(|name| program.global(name));
    let version = program.worlds.version(top, new).unwrap();
    assert_eq!((version.first, version.last, &version.dependencies[..]), (old, None, &[middle][..]));
    assert_eq!([old, new].map(|world| program.text("low", world).unwrap().contains("77")), [false, true]);
    program.worlds.release(new);
    assert_eq!([old, new].map(|world| program.text("low", world).is_some()), [false, true]);
}

#[test]
fn an_update_is_repeated_until_it_is_committed() {
    let mut program = tower();
    program.leaf("leaf", Inlining::Never, 1);
    let top = program.global("top");
    drop(program.worlds.update(program.unit.module(), &[top]).unwrap());
    assert_eq!(program.update("top"), ["", "leaf low"]);
}

#[test]
fn a_function_whose_address_is_out_stays_up_to_date() {
    let mut program = tower();
    let (low, hook) = (program.global("low"), program.unit.declare_static("hook", Place::Null).unwrap());
    program
        .define("register", |body| body.assign(Place::Static(hook), Place::Function(low)).map(|()| 0.into()));
    program.update("register");
    program.leaf("leaf", Inlining::ByCost, 2);
    assert_eq!(program.update("other")[1], "low other");
}

#[test]
fn a_bad_definition_is_refused_and_changes_nothing() {
    let mut program = tower();
    let leaf = program.global("leaf");
    let module = program.unit.module_mut();
    let empty = Function::new(module, leaf);
    assert!(program.worlds.define(module, empty).is_err());
    let mut retyped = module.body(leaf).unwrap().clone();
    retyped.signature = module.signatures.intern(midge_ir::Signature {
        convention: midge_ir::Convention::Fast,
        ..module.signatures[retyped.signature].clone()
    });
    let error = program.worlds.define(module, retyped).unwrap_err();
    assert_eq!(error.message, "a definition of '@leaf' cannot change its type or convention");
    assert_eq!(program.update("top"), ["", ""]);
}
