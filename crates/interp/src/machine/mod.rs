//! The machine that runs instructions, one at a time, on an explicit stack of frames.

mod access;
mod atomic;
mod call;
mod contract;
mod globals;
mod guarantees;
mod site;
mod slots;
mod step;
mod unwind;

use std::cell::RefCell;
use std::rc::Rc;

use midge_ir::{Block, EntitySet, Function, Global, LifetimeMarker, Module, Op, Symbol, Type, Types, Value};
use rustc_hash::FxHashMap;

pub(crate) use contract::Contract;
pub(crate) use globals::shape;
pub(crate) use guarantees::Guarantees;
pub(crate) use unwind::Exception;

use crate::error::{Ending, Problem, Result, Stop, fail, stop, undefined};
use crate::library::{Library, Streams};
use crate::memory::{Memory, ObjectId, Promises};
use crate::refinement::{Side, World};
use crate::value::{Datum, Quality, Scalar};
use crate::{Limits, Program};

/// What lies outside the program.
pub(crate) enum Surroundings<'a> {
    /// A process, with nothing but the built-in library.
    Process(Streams<'a>),
    /// One of the two runs that the refinement check compares.
    Trial(Box<World<'a>>),
}

/// What must be known of a whole body before it runs.
struct Plan {
    /// The stack slots that are dead until a marker starts their lifetime.
    dormant: EntitySet<Value>,
    has_facts: bool,
}

/// The plans of one program, which its runs share.
#[derive(Default)]
pub(crate) struct Plans(RefCell<FxHashMap<Global, Rc<Plan>>>);

impl Plans {
    fn of(&self, body: &Function) -> Rc<Plan> {
        let make = || {
            let started = body.all_insts().filter_map(|inst| match *body.op(inst) {
                Op::Lifetime { marker: LifetimeMarker::Start, slot } => Some(body.resolve(slot)),
                _ => None,
            });
            let mut dormant = EntitySet::new();
            dormant.extend(started);
            Rc::new(Plan { dormant, has_facts: body.values().any(|value| body.facts(value).is_some()) })
        };
        self.0.borrow_mut().entry(body.global()).or_insert_with(make).clone()
    }
}

/// A running call.
pub(crate) struct Frame<'a> {
    pub body: &'a Function,
    pub contract: Contract<'a>,
    plan: Rc<Plan>,
    /// The instruction that is running.
    pub inst: Value,
    first_register: usize,
    first_slot: usize,
    /// Where the arguments past the fixed ones are.
    pub variadic: Option<Scalar>,
    /// Tells this call from all others.
    pub serial: u64,
}

impl Frame<'_> {
    /// The block that is running.
    #[inline]
    fn block(&self) -> Block {
        self.body.block_of(self.inst).expect("a running instruction is in a block")
    }
}

pub(crate) struct Machine<'a> {
    pub program: Program<'a>,
    plans: &'a Plans,
    pub surroundings: Surroundings<'a>,
    pub memory: Memory,
    pub promises: Promises,
    pub library: Library,
    pub frames: Vec<Frame<'a>>,
    /// The values of all the frames. What a finished call leaves here is overwritten before it is read.
    registers: Vec<Datum>,
    /// The stack slots of all the frames.
    slots: Vec<ObjectId>,
    /// The objects of the globals, and of their blocks, that have been mentioned so far.
    globals: FxHashMap<(Global, Option<Symbol>), ObjectId>,
    pub exceptions: Vec<Exception>,
    /// Decides what `freeze` gives.
    pub choices: fastrand::Rng,
    fuel: u64,
    max_depth: usize,
}

impl<'a> Machine<'a> {
    pub fn new(
        program: Program<'a>,
        plans: &'a Plans,
        surroundings: Surroundings<'a>,
        limits: Limits,
    ) -> Self {
        Self {
            program,
            plans,
            surroundings,
            memory: Memory::new(program.module.types.scalar_bits(Type::POINTER), limits.memory),
            promises: Promises::default(),
            library: Library::default(),
            frames: Vec::new(),
            registers: Vec::new(),
            slots: Vec::new(),
            globals: FxHashMap::default(),
            exceptions: Vec::new(),
            choices: fastrand::Rng::with_seed(0),
            fuel: limits.fuel,
            max_depth: limits.depth,
        }
    }

    /// Calls `function` from outside the program, and runs until that call ends.
    pub fn run(&mut self, function: Global, arguments: Vec<Datum>) -> Result<Ending> {
        // Calls that `exit` cut short keep their stack slots.
        self.frames.clear();
        self.start(function, arguments)?;
        loop {
            if let Err(reason) = self.step() {
                return if let Stop::Ended(ending) = *reason { Ok(ending) } else { Err(reason) };
            }
        }
    }

    #[inline]
    pub fn module(&self) -> &'a Module {
        self.program.module
    }

    #[inline]
    pub fn types(&self) -> &'a Types {
        &self.program.module.types
    }

    #[inline]
    pub fn frame(&self) -> &Frame<'a> {
        self.frames.last().expect("a function is running")
    }

    #[inline]
    fn frame_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }

    /// Which run of the refinement check this is, if it is one.
    #[inline]
    pub fn side(&self) -> Option<Side> {
        match &self.surroundings {
            Surroundings::Process(_) => None,
            Surroundings::Trial(world) => Some(world.side),
        }
    }

    /// Says that what happens next is only one of the things that may. That is enough for any run but the
    /// one that must bound all the original code's behaviours.
    #[inline]
    pub fn choose(&self) -> Result<()> {
        if self.side() == Some(Side::Before) { stop(Stop::Inconclusive) } else { Ok(()) }
    }

    /// The low bits of a scalar that must be neither undef nor poison, and on which the behaviour depends.
    #[inline]
    pub fn require(&self, scalar: &Scalar, role: &str) -> Result<u64> {
        match scalar.quality {
            Quality::Exact => {}
            Quality::Poison => return undefined(format!("{role} is poison")),
            Quality::Undef => return undefined(format!("{role} is undef")),
            Quality::Chosen | Quality::Unsure | Quality::Doubtful => self.choose()?,
        }
        Ok(scalar.word())
    }

    #[inline]
    pub fn burn(&mut self, steps: u64) -> Result<()> {
        let Some(fuel) = self.fuel.checked_sub(steps) else { return fail(Problem::OutOfFuel) };
        self.fuel = fuel;
        Ok(())
    }

    /// Pays for handling `count` bytes at once.
    #[inline]
    pub fn burn_bytes(&mut self, count: u64) -> Result<()> {
        self.burn(count / 64)
    }

    pub fn null(&self) -> Scalar {
        Scalar::new(self.types().scalar_bits(Type::POINTER), 0)
    }
}
