//! Mote: a small language whose REPL compiles each entry to machine code. `tour.mote` shows all of it.
//!
//! `--debug` makes debug information, `--stress` has every allocation move every object, and `--count` ends by saying how many
//! allocations there were.

mod expression;
mod object;
mod program;
mod runtime;
mod statement;
mod syntax;

use std::io::{IsTerminal, stdin};

use anyhow::{Context, Result, anyhow, ensure};
use midge_cranelift::Jit;
use midge_driver::{Optimizer, Options, Worlds};
use midge_frontend::{ModuleBuilder, Place, Prototype};
use midge_ir::{Global, Type};

use program::Program;
use statement::Compiler;
use syntax::{Tokens, Ty};

fn main() -> Result<()> {
    let options = Vec::from_iter(std::env::args().skip(1));
    let known = ["--debug", "--stress", "--count"];
    ensure!(options.iter().all(|option| known.contains(&&**option)), "the options are {}", known.join(", "));
    let [is_debugged, is_stressed, counts] = known.map(|name| options.iter().any(|option| option == name));

    let (mut session, mut tokens, mut errors) =
        (Session::new(is_debugged, is_stressed)?, Tokens::default(), 0);
    let prompt = |sign| eprint!("{}", if stdin().is_terminal() { sign } else { "" });
    prompt("> ");
    for (line, number) in stdin().lines().zip(1..) {
        tokens.push_line(&line?, number);
        while !tokens.is_empty() && tokens.is_balanced() {
            if let Err(error) = session.enter(&mut tokens) {
                eprintln!("line {}: {error}", tokens.line);
                (tokens, errors) = (Tokens::default(), errors + 1);
            }
        }
        prompt(if tokens.is_empty() { "> " } else { ". " });
    }
    ensure!(tokens.is_empty(), "the input ends inside a block");
    if counts {
        eprintln!("{} allocations", runtime::allocations());
    }
    std::process::exit(errors.min(1))
}

/// A program that grows entry by entry, and whose functions can be redefined.
struct Session {
    unit: ModuleBuilder,
    program: Program,
    worlds: Worlds,
    jit: Jit,
    /// The function that each statement redefines.
    entry: Global,
    /// The closures' functions of each statement that has any, by its number, and how many such statements prompt a collection.
    closures: Vec<(usize, Vec<(Global, Prototype)>)>,
    most_closures: usize,
}

impl Session {
    fn new(is_debugged: bool, is_stressed: bool) -> Result<Self> {
        let (mut unit, mut jit) = (ModuleBuilder::default(), Jit::new()?);
        let program = Program::new(runtime::install(&mut unit, &mut jit, is_stressed)?, is_debugged);
        let entry = unit.declare_function("entry", &Prototype::new(Type::VOID, &[]))?;
        if is_debugged {
            unit.set_source_file("", "input");
        }
        let worlds = Worlds::new(Optimizer::new(Options::default()));
        Ok(Self { unit, program, worlds, jit, entry, closures: Vec::new(), most_closures: 0 })
    }

    /// Takes one definition, or runs one statement.
    fn enter(&mut self, tokens: &mut Tokens) -> Result<()> {
        self.program.entries += 1;
        self.program.bodies.clear();
        self.program.spare.append(&mut self.program.closures);
        match () {
            _ if tokens.eat("struct") => self.define_struct(tokens.name()?, tokens),
            _ if tokens.is_at_definition() && tokens.eat("fn") => {
                self.define_function(tokens.name()?, tokens)
            }
            _ => self.run_statement(tokens),
        }
    }

    fn define_struct(&mut self, name: String, tokens: &mut Tokens) -> Result<()> {
        let fields = self.program.parse_members(tokens, ["{", "}"])?;
        let lowered: Vec<_> = fields.iter().map(|(name, ty)| (&**name, ty.lower())).collect();
        let layout = self.unit.declare_struct(&name, &lowered)?;
        self.program.structs.insert(name.clone(), Ty::Struct { name, fields, layout });
        Ok(())
    }

    fn define_function(&mut self, name: String, tokens: &mut Tokens) -> Result<()> {
        let (params, signature) = self.program.parse_signature(tokens)?;
        let symbol = format!("{name}.{}", self.unit.module().globals.len());
        let global = match self.program.functions.get(&name) {
            Some((old, own)) if *own == signature => *old,
            Some(_) => anyhow::bail!("`{name}` cannot change its type"),
            None => self.unit.declare_function(&symbol, &signature.prototype(&[]))?,
        };
        // The function may call itself, but stays unknown to others unless it compiles.
        let is_new = self.program.functions.insert(name.clone(), (global, signature.clone())).is_none();
        let body = Compiler::new(self.unit.function(global)?, tokens, &mut self.program, 0)
            .function(0, params, &signature);
        let body = body.inspect_err(|_| _ = is_new.then(|| self.program.functions.remove(&name)))?;
        self.program.bodies.push(body);
        self.define().map(drop)
    }

    /// Defines the functions of the current entry, and gives those of its closures.
    fn define(&mut self) -> Result<Vec<(Global, Prototype)>> {
        for body in self.program.bodies.drain(..) {
            self.worlds.define(self.unit.module_mut(), body)?;
        }
        Ok(std::mem::take(&mut self.program.closures))
    }

    fn run_statement(&mut self, tokens: &mut Tokens) -> Result<()> {
        let mut compiler = Compiler::new(self.unit.function(self.entry)?, tokens, &mut self.program, 0);
        compiler.body.begin_try()?;
        compiler.statement()?;
        compiler.body.begin_catch()?;
        let arguments = [Place::string("an exception was not caught"), 0i64.into(), 0i64.into()];
        compiler.body.call(compiler.program.runtime.fail, &arguments)?;
        compiler.body.end_try()?;
        let (body, variables) = (compiler.body.finish()?, compiler.variables);
        self.program.bodies.push(body);
        let closures = self.define()?;

        // Only what is new, or has been affected by a redefinition, is optimised and compiled.
        let update = self.worlds.update(self.unit.module(), &[self.entry])?;
        self.jit.define(self.unit.module(), update.bodies())?;
        let world = update.commit();
        self.worlds.release(world);
        self.remove_dead_closures()?;
        self.closures.extend((!closures.is_empty()).then_some((self.program.entries, closures)));

        let code = self.jit.code(self.entry).context("the entry has no code")?;
        #[allow(unsafe_code, reason = "this is the entry's type, and Mote checks all but the depth of calls")]
        let entry = unsafe { code.as_fn::<extern "C-unwind" fn()>() };
        std::panic::catch_unwind(|| entry())
            .map_err(|why| anyhow!("{}", why.downcast_ref::<String>().map_or("a panic", |it| it)))?;
        self.program.variables.extend(variables);
        Ok(())
    }

    /// Frees the code of the earlier statements that no closure on the heap comes from.
    fn remove_dead_closures(&mut self) -> Result<()> {
        if self.closures.len() <= self.most_closures {
            return Ok(());
        }
        let live = runtime::live_owners();
        for (_, dead) in self.closures.extract_if(.., |(owner, _)| !live.contains(owner)) {
            let functions = Vec::from_iter(dead.iter().map(|&(function, _)| function));
            self.jit.remove(&functions)?;
            functions
                .into_iter()
                .try_for_each(|function| self.worlds.remove(self.unit.module_mut(), function).map(drop))?;
            self.program.spare.extend(dead);
        }
        self.most_closures = 2 * self.closures.len() + 64;
        Ok(())
    }
}
