//! How long it takes to get from the builder to callable code, for one function and after one redefinition.

mod reference;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use midge_cranelift::{Code, Jit};
use midge_driver::{Level, Optimizer, Options, Pipeline, Worlds};
use midge_frontend::{ModuleBuilder, Place, Prototype};
use midge_ir::{BinaryOp, Function, Global, Predicate, Type};

use reference::Reference;

/// The functions of the large program. Each calls the two that are its children in a binary tree.
const FUNCTIONS: usize = 5000;
const ROUNDS: usize = 201;

struct Program {
    unit: ModuleBuilder,
    worlds: Worlds,
    jit: Jit,
}

impl Program {
    fn new(level: Level) -> Result<Self> {
        let options = Options { pipeline: Pipeline::for_level(level), ..Options::default() };
        let worlds = Worlds::new(Optimizer::new(options));
        Ok(Self { unit: ModuleBuilder::default(), worlds, jit: Jit::new()? })
    }

    fn declare(&mut self, number: usize) -> Result<Global> {
        Ok(self.unit.declare_function(&format!("f{number}"), &Prototype::new(Type::I64, &[Type::I64]))?)
    }

    /// A loop of `steps` steps of arithmetic, each with a conditional, and then a call to each of `callees`. With no steps,
    /// the function just returns its parameter.
    fn build(&mut self, global: Global, steps: i64, seed: i64, callees: &[Global]) -> Result<Function> {
        let mut body = self.unit.function(global)?;
        if steps == 0 {
            body.return_value(Place::Parameter(0))?;
            return Ok(body.finish()?);
        }
        let [x, y] = [body.variable("x", Type::I64)?, body.variable("y", Type::I64)?];
        body.assign(x, seed)?;
        let (_, count) = body.begin_for(0i64, Place::Parameter(0))?;
        for step in 0..steps {
            let product = body.binary(BinaryOp::Mul, x, 2 * (seed + step) + 3)?;
            let shifted = body.binary(BinaryOp::LShr, product, step % 13 + 1)?;
            let mixed = body.binary(BinaryOp::Xor, shifted, count)?;
            body.assign(x, mixed)?;
            let is_less = body.compare(Predicate::Ult, x, y)?;
            body.begin_if(is_less)?;
            let difference = body.binary(BinaryOp::Sub, y, product)?;
            body.assign(y, difference)?;
            body.begin_else()?;
            let sum = body.binary(BinaryOp::Add, y, shifted)?;
            body.assign(y, sum)?;
            body.end_if()?;
        }
        body.end_loop()?;
        for &callee in callees {
            let result = body.call(callee, &[Place::Parameter(0)])?;
            let sum = body.binary(BinaryOp::Add, y, result)?;
            body.assign(y, sum)?;
        }
        body.return_value(y)?;
        Ok(body.finish()?)
    }

    /// Defines function `number` of a tree.
    fn define_node(&mut self, tree: &[Global], number: usize, seed: usize) -> Result<()> {
        let children: Vec<_> = tree.iter().skip(2 * number + 1).take(2).copied().collect();
        let body = self.build(tree[number], 6, seed as i64, &children)?;
        Ok(self.worlds.define(self.unit.module_mut(), body).map(drop)?)
    }

    fn compile(&mut self, root: Global) -> Result<Code> {
        let update = self.worlds.update(self.unit.module(), &[root])?;
        self.jit.define(self.unit.module(), update.bodies())?;
        let world = update.commit();
        self.worlds.release(world);
        self.jit.code(root).context("the root has no code")
    }
}

#[allow(unsafe_code, reason = "every function has this type")]
fn call(code: &Code) -> i64 {
    unsafe { code.as_fn::<extern "C" fn(i64) -> i64>()(3) }
}

/// The result of `work`, and its time, which is added to `times`.
fn timed<T>(times: &mut Vec<Duration>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let result = work();
    times.push(start.elapsed());
    result
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Times each level and Cranelift alone by turns, so that the machine's drift affects all alike.
fn one_function(steps: i64) -> Result<()> {
    let (mut programs, mut reference) =
        ([Program::new(Level::O0)?, Program::new(Level::O1)?, Program::new(Level::O2)?], Reference::new()?);
    let (mut times, mut size) = ([const { Vec::new() }; 4], 0);
    for number in 0..ROUNDS {
        let address = timed(&mut times[3], || reference.compile(steps, number as i64))?;
        #[allow(unsafe_code, reason = "every function has this type")]
        let expected = unsafe { std::mem::transmute::<*const u8, extern "C" fn(i64) -> i64>(address)(3) };
        for (program, times) in programs.iter_mut().zip(&mut times) {
            let code = timed(times, || {
                let global = program.declare(number)?;
                let body = program.build(global, steps, number as i64, &[])?;
                size = body.all_insts().count();
                program.worlds.define(program.unit.module_mut(), body)?;
                program.compile(global)
            })?;
            ensure!(call(&code) == expected, "Cranelift alone gives another result");
        }
    }
    let [levels @ .., alone] = times.map(median);
    let [o0, o1, o2] = levels.map(|time| format!("{time:.2?} ({:.2})", time.div_duration_f64(alone)));
    println!("{size} instructions: Cranelift alone {alone:.2?}, -O0 {o0}, -O1 {o1}, -O2 {o2}");
    Ok(())
}

/// The large program, with the seed that `seeds` gives each function.
fn compile_tree(seeds: &[usize]) -> Result<(Program, Vec<Global>, Code)> {
    let mut program = Program::new(Level::O2)?;
    let tree: Vec<_> = (0..FUNCTIONS).map(|number| program.declare(number)).collect::<Result<_>>()?;
    seeds.iter().enumerate().try_for_each(|(number, &seed)| program.define_node(&tree, number, seed))?;
    let code = program.compile(tree[0])?;
    Ok((program, tree, code))
}

fn redefinition() -> Result<()> {
    let mut seeds: Vec<usize> = (0..FUNCTIONS).collect();
    let start = Instant::now();
    let (mut program, tree, oldest) = compile_tree(&seeds)?;
    let (first, result) = (start.elapsed(), call(&oldest));
    let mut times = Vec::new();
    for number in 0..ROUNDS {
        let leaf = FUNCTIONS - 1 - 7 * number;
        seeds[leaf] += FUNCTIONS;
        timed(&mut times, || {
            program.define_node(&tree, leaf, seeds[leaf])?;
            program.compile(tree[0]).map(drop)
        })?;
    }
    let again = median(times);
    let newest = call(&program.compile(tree[0])?);
    ensure!(newest == call(&compile_tree(&seeds)?.2), "a fresh compilation gives another result");
    ensure!(result == call(&oldest) && result != newest, "the oldest world has lost its code");
    let share = 100.0 * again.as_secs_f64() / first.as_secs_f64();
    println!(
        "{FUNCTIONS} functions: {first:.2?}; one redefinition: {again:.2?}, which is {share:.3}% of that"
    );
    Ok(())
}

fn main() -> Result<()> {
    [0, 1, 3, 11, 28].into_iter().try_for_each(one_function)?;
    redefinition()
}
