//! Running a whole program: its constructors, `main`, and what is to run at its exit.

use std::io::Write;

use midge_ir::{Function, Global, Module, Moment, Structor, Type};

use crate::error::{Ending, Error, Problem, Result, Stop, fail, unsupported};
use crate::library::Streams;
use crate::machine::{Machine, Plans, Surroundings};
use crate::value::{Datum, Scalar};

/// A module with its bodies, which may be held elsewhere while they are edited.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    /// The types, globals and metadata.
    pub module: &'a Module,
    /// The body of a function. Calling a defined function that has none here makes a run inconclusive.
    pub bodies: &'a (dyn Fn(Global) -> Option<&'a Function> + 'a),
}

/// What a run may use.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Limits {
    /// Steps: one for each instruction, and more for those that handle many bytes or lanes.
    pub fuel: u64,
    /// Bytes of the program's memory. Each takes ten of the host's.
    pub memory: u64,
    /// Calls that are running at once.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { fuel: 10_000_000_000, memory: 1 << 27, depth: 100_000 }
    }
}

/// Runs the program and returns its exit code. `arguments` start with its name.
///
/// Its standard output goes to `output`, and its standard error nowhere.
pub fn run_main(
    module: &Module,
    arguments: &[&[u8]],
    output: &mut dyn Write,
    limits: Limits,
) -> std::result::Result<i32, Error> {
    run_main_with_streams(module, arguments, output, &mut std::io::sink(), limits)
}

/// As [`run_main`], with the program's standard error going to `errors`.
pub fn run_main_with_streams(
    module: &Module,
    arguments: &[&[u8]],
    output: &mut dyn Write,
    errors: &mut dyn Write,
    limits: Limits,
) -> std::result::Result<i32, Error> {
    let (bodies, plans) = (|global| module.body(global), Plans::default());
    let surroundings = Surroundings::Process(Streams { output, errors });
    let mut machine = Machine::new(Program { module, bodies: &bodies }, &plans, surroundings, limits);
    machine.run_program(arguments).map_err(|stop| match *stop {
        Stop::Failed(problem) => machine.error(problem),
        other => unreachable!("only the refinement check stops a run with {other:?}"),
    })
}

impl Machine<'_> {
    fn run_program(&mut self, arguments: &[&[u8]]) -> Result<i32> {
        let Some(main) =
            self.module().find_global(b"main").filter(|&main| self.module().body(main).is_some())
        else {
            return unsupported("a program without a definition of @main");
        };
        let destructors = self.registered(Moment::Exit)?;
        self.library.at_exit.extend(destructors.into_iter().map(|destructor| (destructor, Vec::new())));
        let mut code = None;
        for constructor in self.registered(Moment::Start)? {
            if code.is_none() {
                code = self.run_hook(&constructor, Vec::new())?;
            }
        }
        let mut code = match code {
            Some(code) => code,
            None => self.run_main_function(main, arguments)?,
        };
        while let Some((hook, arguments)) = self.library.at_exit.pop() {
            code = self.run_hook(&hook, arguments)?.unwrap_or(code);
        }
        Ok(code)
    }

    /// The addresses of the constructors or destructors, by rising priority.
    fn registered(&mut self, moment: Moment) -> Result<Vec<Scalar>> {
        let module = self.module();
        let address =
            |entry: Structor| Ok(self.constant(&module.address_of(entry.function))?.scalar().clone());
        module.structors(moment).into_iter().map(address).collect()
    }

    /// Runs a constructor or the like, and gives the exit code if it exits.
    fn run_hook(&mut self, hook: &Scalar, arguments: Vec<Datum>) -> Result<Option<i32>> {
        let function = self.function_at(hook)?;
        match self.run(function, arguments)? {
            Ending::Returned(_) => Ok(None),
            ending => self.exit_code(ending).map(Some),
        }
    }

    fn run_main_function(&mut self, main: Global, arguments: &[&[u8]]) -> Result<i32> {
        let mut strings = Vec::new();
        for argument in arguments {
            strings.push(self.allocate_string(argument)?.into());
        }
        let (vector, environment) = (self.null_terminated(strings)?, self.null_terminated(Vec::new())?);
        let signature = self.module().globals[main].signature().expect("a body belongs to a function");
        let params = &self.module().function_type(signature).params;
        if ![Type::I32, Type::POINTER, Type::POINTER].starts_with(params) {
            return unsupported("a @main whose parameters are not those of C");
        }
        let arguments = [Scalar::new(32, arguments.len() as u64), vector, environment].map(Datum::from);
        let ending = self.run(main, arguments[..params.len()].to_vec())?;
        self.exit_code(ending)
    }

    fn null_terminated(&mut self, mut pointers: Vec<Datum>) -> Result<Scalar> {
        pointers.push(self.null().into());
        let ty = self.types().array(Type::POINTER, pointers.len() as u64);
        let array = self.allocate_heap(self.size_of(ty)?)?;
        self.store(&array, &pointers.into_iter().collect(), ty, self.types().align(ty))?;
        Ok(array)
    }

    fn exit_code(&self, ending: Ending) -> Result<i32> {
        match ending {
            Ending::Returned(Datum::Scalar(code)) => Ok(self.require(&code, "the exit code")? as i32),
            Ending::Returned(_) => Ok(0),
            Ending::Exited(code) => Ok(code),
            Ending::Unwound => fail(Problem::Uncaught),
            Ending::Aborted | Ending::Halted => fail(Problem::Aborted),
        }
    }
}
