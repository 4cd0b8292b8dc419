//! After any history of definitions and updates, a back end has what a fresh compilation would give it.

use std::collections::BTreeMap;

use fastrand::Rng;
use midge_frontend::{CallHints, Callee, FunctionBuilder, Inlining, Place, Result};
use midge_interp::{RefinementOptions, refines};
use midge_ir::{BinaryOp, Bounds, Function, Global, Predicate, Type};

use crate::{Program, new_worlds, prototype};

const FUNCTIONS: usize = 8;

/// What random bodies refer to.
struct Globals {
    functions: Vec<Global>,
    table: Global,
    counter: Global,
}

impl Globals {
    /// A body for function number `own`. Most calls go to earlier functions, so cycles come and go.
    fn build(&self, rng: &mut Rng, own: usize, body: &mut FunctionBuilder) -> Result<Place> {
        use Inlining::{Always, ByCost, Never};
        body.set_inlining([ByCost, ByCost, Never, Never, Always][rng.usize(..5)]);
        let x = Place::from(body.variable("x", Type::I32)?);
        body.assign(&x, Place::Parameter(0))?;
        for _ in 0..rng.usize(..4) {
            let is_guarded = rng.bool();
            if is_guarded {
                let is_large = body.compare(Predicate::Sgt, &x, rng.i32(0..20))?;
                body.begin_if(is_large)?;
            }
            let next = self.step(rng, own, &x, body)?;
            body.assign(&x, next)?;
            if is_guarded {
                body.end_if()?;
            }
        }
        Ok(x)
    }

    fn step(&self, rng: &mut Rng, own: usize, x: &Place, body: &mut FunctionBuilder) -> Result<Place> {
        let callee = match rng.u32(..16) {
            0 | 1 => return Ok(body.binary(BinaryOp::And, x, rng.i32(1..16))?.into()),
            2 => return Ok(rng.i32(0..2).into()),
            3 => return body.assign(Place::Static(self.counter), x).map(|()| x.clone()),
            4 => return Ok(Place::Static(self.counter)),
            5 if rng.u32(..4) == 0 => {
                body.trap();
                return Ok(x.clone());
            }
            5 | 6 => Callee::Indirect(Place::Static(self.table).element(rng.i32(0..2)), prototype()),
            7 | 8 => self.functions[rng.usize(..FUNCTIONS)].into(),
            _ => self.functions[rng.usize(..own.max(1))].into(),
        };
        let (half, bounds) =
            (body.binary(BinaryOp::AShr, x, 1)?, [Bounds::Checked, Bounds::InBounds][rng.usize(..2)]);
        Ok(body.call_with(callee, &[half.into()], CallHints { bounds, ..CallHints::default() })?.into())
    }
}

/// Goes through one history, and says how many runs in the interpreter were conclusive.
fn check_history(seed: u64) -> u64 {
    let (rng, mut program) = (&mut Rng::with_seed(seed), Program::new());
    let functions: Vec<_> = (0..FUNCTIONS).map(|number| program.global(&format!("f{number}"))).collect();
    let entries = [functions[0], functions[2]].map(Place::Function);
    let table = program.unit.declare_table("table", Type::POINTER, &entries).unwrap();
    let globals = Globals { functions, table, counter: program.unit.declare_static("counter", 0).unwrap() };

    let (mut compiled, mut past, mut conclusive) = (BTreeMap::new(), Vec::new(), 0);
    for round in 0..16 {
        for _ in 0..if round == 0 { 2 * FUNCTIONS } else { rng.usize(..3) } {
            let own = rng.usize(..FUNCTIONS);
            program.define(&format!("f{own}"), |body| globals.build(rng, own, body));
        }
        let (root, module) = (globals.functions[rng.usize(..FUNCTIONS)], program.unit.module());
        let update = program.worlds.update(module, &[root]).unwrap();
        if rng.u32(..6) == 0 {
            continue;
        }
        compiled.extend(update.bodies().map(|body| (body.global(), body.clone())));
        let world = update.commit();

        let text = |body: &Function| midge_llvm::function_to_string(module, body);
        for fresh in new_worlds().update(module, &[root]).unwrap().bodies() {
            assert_eq!(text(&compiled[&fresh.global()]), text(fresh), "seed {seed}, round {round}");
            past.push((fresh.global(), world, fresh.clone()));
        }
        let (sources, results) = (|global| module.body(global), |global| compiled.get(&global));
        let (before, after) = (
            midge_interp::Program { module, bodies: &sources },
            midge_interp::Program { module, bodies: &results },
        );
        let verdict = refines(before, after, root, &RefinementOptions { runs: 4, ..Default::default() });
        conclusive +=
            verdict.unwrap_or_else(|error| panic!("seed {seed}, round {round}: {error}")).conclusive;
    }
    for (global, world, body) in past {
        assert!(*program.worlds.version(global, world).unwrap().body == body, "seed {seed}, {world:?}");
    }
    conclusive
}

#[test]
fn redefinition_gives_what_a_fresh_compilation_gives() {
    let count = std::env::var("WORLDS_COUNT").map_or(150, |count| count.parse().unwrap());
    let conclusive: u64 = (0..count).map(check_history).sum();
    assert!(conclusive > 10 * count, "only {conclusive} runs were conclusive");
}
