//! Mote: a small typed language whose REPL compiles each entry to machine code. `tour.mote` shows all of it.

mod expression;
mod statement;
mod syntax;

use std::io::{IsTerminal, stdin};

use anyhow::{Context, Result, ensure};
use midge_cranelift::Jit;
use midge_driver::{Optimizer, Options, Worlds};
use midge_frontend::{Check, Inlining, ModuleBuilder, Prototype};
use midge_ir::Global;

use statement::Compiler;
use syntax::{Names, Tokens, Ty};

fn main() -> Result<()> {
    let (mut session, mut tokens, mut errors) = (Session::new()?, Tokens::default(), 0);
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
    std::process::exit(errors.min(1))
}

/// A program that grows entry by entry, and whose functions can be redefined.
struct Session {
    unit: ModuleBuilder,
    names: Names,
    worlds: Worlds,
    jit: Jit,
}

/// A function of `runtime.ll`.
fn runtime(unit: &mut ModuleBuilder, name: &str) -> Global {
    unit.find(name).expect("the runtime has it")
}

impl Session {
    fn new() -> Result<Self> {
        let mut unit = ModuleBuilder::new(midge_llvm::read(include_bytes!("runtime.ll"))?);
        for (check, name) in [(Check::InBounds, "outside"), (Check::Assigned, "unassigned")] {
            let handler = runtime(&mut unit, name);
            unit.on_failure(check, handler)?;
        }
        let worlds = Worlds::new(Optimizer::new(Options::default()));
        Ok(Self { unit, names: Names::default(), worlds, jit: Jit::new()? })
    }

    /// Takes one definition, or runs one statement.
    fn enter(&mut self, tokens: &mut Tokens) -> Result<()> {
        match () {
            _ if tokens.eat("struct") => self.define_struct(tokens.name()?, tokens),
            _ if tokens.eat("fn") => self.define_function(tokens.name()?, tokens),
            _ => self.run_statement(tokens),
        }
    }

    fn define_struct(&mut self, name: String, tokens: &mut Tokens) -> Result<()> {
        let fields = self.names.parse_members(tokens, ["{", "}"])?;
        let lowered: Vec<_> = fields.iter().map(|(name, ty)| (&**name, ty.lower())).collect();
        let layout = self.unit.declare_struct(&name, &lowered)?;
        self.names.structs.insert(name.clone(), Ty::Struct { name, fields, layout });
        Ok(())
    }

    fn define_function(&mut self, name: String, tokens: &mut Tokens) -> Result<()> {
        let params = self.names.parse_members(tokens, ["(", ")"])?;
        let result = if tokens.eat(":") { self.names.parse_type(tokens)? } else { Ty::Nothing };
        let (types, lowered): (Vec<_>, Vec<_>) =
            params.iter().map(|(_, ty)| (ty.clone(), ty.lower())).unzip();
        let symbol = format!("{name}.{}", self.unit.module().globals.len());
        let global = match self.names.functions.get(&name) {
            Some((old, old_types, old_result)) if (old_types, old_result) == (&types, &result) => *old,
            Some(_) => anyhow::bail!("`{name}` cannot change its type"),
            None => self.unit.declare_function(&symbol, &Prototype::new(result.lower(), &lowered))?,
        };
        // The function may call itself, but stays unknown to others until it has compiled.
        let mut names = self.names.clone();
        names.functions.insert(name, (global, types, result.clone()));
        let body = Compiler::new(self.unit.function(global)?, tokens, &names).function(params, result)?;
        self.worlds.define(self.unit.module_mut(), body)?;
        self.names = names;
        Ok(())
    }

    /// Makes the statement the new definition of `entry`, which the guard calls.
    fn run_statement(&mut self, tokens: &mut Tokens) -> Result<()> {
        let [entry, guard] = ["entry", "guard"].map(|name| runtime(&mut self.unit, name));
        let mut compiler = Compiler::new(self.unit.function(entry)?, tokens, &self.names);
        compiler.body.set_inlining(Inlining::Never);
        compiler.statement()?;
        let (body, variables) = (compiler.body.finish()?, compiler.variables);
        self.worlds.define(self.unit.module_mut(), body)?;

        // Only what is new, or has been affected by a redefinition, is optimised and compiled.
        let update = self.worlds.update(self.unit.module(), &[guard])?;
        self.jit.define(self.unit.module(), update.bodies())?;
        let world = update.commit();
        self.worlds.release(world);

        let code = self.jit.code(guard).context("the guard has no code")?;
        #[allow(unsafe_code, reason = "this is the guard's type, and Mote checks all but the depth of calls")]
        let status = unsafe { code.as_fn::<extern "C" fn() -> i32>() }();
        ensure!(status == 0, "the statement was stopped");
        self.names.variables.extend(variables);
        Ok(())
    }
}
