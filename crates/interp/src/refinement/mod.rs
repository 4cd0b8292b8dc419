//! The refinement check: does the optimised code do only what the original may?
//!
//! Each trial runs the original on generated inputs, and writes down everything that the outside world sees and
//! does as a script. If that run was well defined and depended on no choice, the optimised code runs on the same
//! inputs, and must follow the script. Whatever is in doubt makes the trial inconclusive, so a counterexample is
//! a real one.

mod generate;
mod outside;
mod script;
mod subject;
mod tame;
mod view;
mod world;

use std::fmt;

use midge_ir::{Global, Module, Type};

pub(crate) use outside::Callee;
use subject::{Pair, Subject};
pub(crate) use world::{Side, World};

use crate::error::{Problem, Result, Stop};
use crate::machine::{Machine, Surroundings};
use crate::value::Datum;
use crate::{Limits, Program};

/// How hard to look for a counterexample.
#[derive(Clone, Debug)]
pub struct RefinementOptions {
    /// The number of inputs to try on each function.
    pub runs: u32,
    /// Decides the inputs.
    pub seed: u64,
    /// What one run of the original may use. The optimised code gets a few times more.
    pub limits: Limits,
    /// Whether internal variables count as results of a function. A pass that deletes the stores to one that
    /// nothing reads needs this off, unless it also removes the variable.
    pub compare_internal_variables: bool,
}

impl Default for RefinementOptions {
    fn default() -> Self {
        Self {
            runs: 32,
            seed: 0,
            limits: Limits { fuel: 5_000, memory: 1 << 18, depth: 32 },
            compare_internal_variables: true,
        }
    }
}

/// How much a check that found no counterexample has shown.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Coverage {
    /// The runs that were compared to their end.
    pub conclusive: u64,
    /// The runs in which the original had undefined behaviour, made a choice that mattered, or met a limit.
    pub inconclusive: u64,
}

impl std::ops::AddAssign for Coverage {
    fn add_assign(&mut self, other: Self) {
        self.conclusive += other.conclusive;
        self.inconclusive += other.inconclusive;
    }
}

/// An input on which the optimised code does what the original may not.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Counterexample {
    /// The name of the function.
    pub function: String,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// How the memory that the original touched started out, an object on each line.
    pub memory: Vec<String>,
    /// What the original did.
    pub before: String,
    /// What the optimised code did instead.
    pub after: String,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "@{}({}) is not refined", self.function, self.arguments.join(", "))?;
        self.memory.iter().try_for_each(|object| writeln!(f, "  memory: {object}"))?;
        write!(f, "  before: {}\n  after:  {}", self.before, self.after)
    }
}

impl std::error::Error for Counterexample {}

type Verdict = std::result::Result<Coverage, Box<Counterexample>>;

/// Checks that `function` in `after` refines `function` in `before`.
///
/// The two programs have the same [`Global`] handles, though `after` may have removed some and added others.
/// If the function's type has changed, or either program lacks its body, every run is inconclusive.
pub fn refines(
    before: Program<'_>,
    after: Program<'_>,
    function: Global,
    options: &RefinementOptions,
) -> std::result::Result<Coverage, Box<Counterexample>> {
    // A program's lifetime cannot be shortened, but one that calls it can have a shorter one.
    let (old, new) = (|global| (before.bodies)(global), |global| (after.bodies)(global));
    let programs =
        [Program { module: before.module, bodies: &old }, Program { module: after.module, bodies: &new }];
    check(&Pair::by_handle(programs, options), function)
}

/// Checks every definition that another module can see. Globals correspond by name.
pub fn module_refines(
    before: &Module,
    after: &Module,
    options: &RefinementOptions,
) -> std::result::Result<Coverage, Box<Counterexample>> {
    let (old, new) = (|global| before.body(global), |global| after.body(global));
    let pair = Pair::by_name(
        [Program { module: before, bodies: &old }, Program { module: after, bodies: &new }],
        options,
    );
    let mut coverage = Coverage::default();
    for function in before.functions().map(|body| body.global()) {
        let data = &before.globals[function];
        let kept = pair
            .counterpart(Side::Before, function)
            .filter(|&global| !after.globals[global].is_declaration());
        match kept {
            Some(global) if !data.linkage.is_local() && !after.globals[global].linkage.is_local() => {
                coverage += check(&pair, function)?
            }
            None if !data.linkage.is_discardable() => {
                let (function, before, after) = (data.name.to_string(), "is defined".into(), "is not".into());
                return Err(Counterexample {
                    function,
                    arguments: Vec::new(),
                    memory: Vec::new(),
                    before,
                    after,
                }
                .into());
            }
            _ => {}
        }
    }
    Ok(coverage)
}

fn check<'a>(pair: &'a Pair<'a>, function: Global) -> Verdict {
    let (runs, mut seeds) = (u64::from(pair.options.runs), fastrand::Rng::with_seed(pair.options.seed));
    let mut conclusive = 0;
    // The addresses of a trial's objects do not fit in narrower pointers.
    let has_wide_pointers = pair.program(Side::Before).module.types.scalar_bits(Type::POINTER) >= 32;
    if has_wide_pointers && let Some(subject) = Subject::new(pair, function).map(std::rc::Rc::new) {
        for _ in 0..runs {
            conclusive += u64::from(trial(World::new(pair, subject.clone(), seeds.u64(..)))?);
        }
    }
    Ok(Coverage { conclusive, inconclusive: runs - conclusive })
}

/// Runs both versions on one input, and says whether that was conclusive.
fn trial(world: Box<World>) -> std::result::Result<bool, Box<Counterexample>> {
    let Some((original, arguments)) = run_original(world) else { return Ok(false) };
    let touched = original.touched_inputs();
    let mut world = original.into_world();
    world.rewind(Side::After);
    let mut optimised = machine_for(world);
    let (before, after) = match optimised.run_subject(&arguments).map_err(|stop| *stop) {
        Ok(()) => return Ok(true),
        Err(Stop::Differs(before, after)) => (before, after),
        Err(Stop::Failed(problem @ Problem::Undefined(_))) => {
            (optimised.world().expected(), optimised.error(problem).to_string())
        }
        Err(_) => return Ok(false),
    };
    let world = optimised.world();
    let arguments = arguments.iter().map(Datum::to_string).collect();
    let memory = touched.into_iter().map(|input| world.describe_input(input)).collect();
    Err(Counterexample { function: world.subject.name.to_string(), arguments, memory, before, after }.into())
}

/// Looks for an input on which the original runs to its end, by [taming](tame) those on which it does not.
fn run_original(mut world: Box<World>) -> Option<(Machine, Vec<Datum>)> {
    const TRIES: usize = 6;
    let mut arguments = world.add_common_areas().and_then(|()| world.invent_arguments()).ok()?;
    for _ in 0..TRIES {
        let mut original = machine_for(world);
        match original.run_subject(&arguments).map_err(|stop| *stop) {
            Ok(()) => return Some((original, arguments)),
            Err(Stop::Failed(Problem::Unsupported(_))) => break,
            Err(_) => world = original.into_world(),
        }
        world.rewind(Side::Before);
        if !std::mem::replace(&mut world.taming.is_on, true) {
            arguments = world.invent_arguments().ok()?;
        } else if !world.tame_loaded_cells().ok()? {
            break;
        }
    }
    None
}

fn machine_for(world: Box<World>) -> Machine {
    let (pair, side) = (world.pair, world.side);
    let Limits { fuel, memory, depth } = pair.options.limits;
    let factor = if side == Side::Before { 1 } else { 4 };
    let limits = Limits { fuel: fuel.saturating_mul(factor), memory: memory.saturating_mul(factor), depth };
    Machine::new(pair.program(side), pair.plans(side), Surroundings::Trial(world), limits)
}

impl<'a> Machine<'a> {
    fn into_world(self) -> Box<World<'a>> {
        match self.surroundings {
            Surroundings::Trial(world) => world,
            Surroundings::Process(_) => unreachable!("only a trial has a world"),
        }
    }

    fn run_subject(&mut self, arguments: &[Datum]) -> Result<()> {
        self.create_inputs()?;
        let function = self.world().subject.function[self.world().side as usize];
        let ending = self.run(function, arguments.to_vec())?;
        self.observe_ending(ending)
    }
}
