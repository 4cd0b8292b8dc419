//! Statements, which go from tokens to the builder with no syntax tree between.

use anyhow::{Context, Result, ensure};
use midge_frontend::{FunctionBuilder, Loop, Place};
use midge_ir::Function;

use crate::program::Program;
use crate::syntax::{Signature, Tokens, Ty};

pub struct Compiler<'a> {
    pub body: FunctionBuilder<'a>,
    pub tokens: &'a mut Tokens,
    pub program: &'a mut Program,
    /// Those in scope, the innermost last.
    pub variables: Vec<(String, (Place, Ty))>,
    pub result: Ty,
    loops: Vec<Loop>,
    /// How many blocks and expressions are open. Outside them all, variables are global and values are printed.
    pub depth: u32,
    /// The depth of the call that a `become` is waiting for.
    pub becoming: Option<u32>,
}

impl<'a> Compiler<'a> {
    pub fn new(
        body: FunctionBuilder<'a>,
        tokens: &'a mut Tokens,
        program: &'a mut Program,
        depth: u32,
    ) -> Self {
        Self {
            body,
            tokens,
            program,
            variables: Vec::new(),
            result: Ty::Nothing,
            loops: Vec::new(),
            depth,
            becoming: None,
        }
    }

    /// The body of a function, whose parameters from the `first` on have these `names`.
    pub fn function(mut self, first: u32, names: Vec<String>, signature: &Signature) -> Result<Function> {
        for ((name, ty), index) in names.into_iter().zip(&signature.params).zip(first..) {
            self.variables.push((name.clone(), (self.body.parameter(index, &name)?.into(), ty.clone())));
        }
        self.result = signature.result.clone();
        self.nested(Self::block).and_then(|()| Ok(self.body.finish()?))
    }

    /// Parses one level further in, where new variables stay. The limit keeps the recursion within the stack.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure!(self.depth < 100, "this is nested too deeply");
        let outer = self.variables.len();
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        self.variables.truncate(outer);
        result
    }

    fn block(&mut self) -> Result<()> {
        self.tokens.expect("{")?;
        while !self.tokens.eat("}") {
            self.statement()?;
        }
        Ok(())
    }

    pub fn statement(&mut self) -> Result<()> {
        if self.program.is_debugged {
            self.body.set_location(self.tokens.next_line(), 0)?;
        }
        match () {
            _ if self.tokens.eat("try") => return self.attempt(),
            _ if self.tokens.eat("if") => return self.nested(Self::conditional),
            _ if ["for", "while"].contains(&self.tokens.peek()) => return self.nested(Self::repetition),
            _ if self.tokens.eat("let") => self.declaration()?,
            _ if self.tokens.eat("throw") => {
                self.value(&Ty::Any).and_then(|it| Ok(self.body.throw(it)?))?
            }
            _ if self.tokens.eat("become") => {
                self.becoming = Some(self.depth + 1);
                ensure!(
                    self.expression(0)?.1 == Ty::Nothing && self.becoming.is_none(),
                    "`become` needs a call"
                );
            }
            _ if self.tokens.eat("break") => self.body.break_loop(*self.loops.last().context("no loop")?)?,
            _ if self.result == Ty::Nothing && self.tokens.eat("return") => self.body.return_nothing()?,
            _ if self.tokens.eat("return") => {
                let result = self.value(&self.result.clone())?;
                self.body.return_value(result)?
            }
            _ => match self.expression(0)? {
                (target, ty) if self.tokens.eat("=") => {
                    let source = self.value(&ty)?;
                    self.body.assign(target, source)?
                }
                (place, ty) if self.depth == 0 && ty != Ty::Nothing => self.print((place, ty))?,
                _ => {}
            },
        }
        if self.tokens.is_empty() || self.tokens.peek() == "}" { Ok(()) } else { self.tokens.expect(";") }
    }

    fn declaration(&mut self) -> Result<()> {
        let name = self.tokens.name()?;
        if self.depth > 0 && self.tokens.eat(":") {
            let ty = self.program.parse_type(self.tokens)?;
            let variable = self.body.checked_variable(&name, ty.lower())?;
            self.variables.push((name, (variable.into(), ty)));
            return Ok(self.body.unassign(variable)?);
        }
        let (first, ty) = self.tokens.expect("=").and_then(|()| self.expression(0))?;
        let symbol = format!("{name}.{}", self.body.unit().module().globals.len());
        let place = match self.depth {
            0 => Place::Static(self.body.unit().declare_static(&symbol, Place::Zero(ty.lower()))?),
            _ => self.body.variable(&name, ty.lower())?.into(),
        };
        self.variables.push((name, (place.clone(), ty)));
        Ok(self.body.assign(place, first)?)
    }

    /// The rest of `try { ... } catch name { ... } finally { ... }`, where either part may be missing.
    fn attempt(&mut self) -> Result<()> {
        self.body.begin_try()?;
        self.nested(Self::block)?;
        if self.tokens.eat("catch") {
            self.nested(|this| {
                let (name, thrown) = (this.tokens.name()?, this.body.begin_catch()?);
                this.variables.push((name, (thrown.into(), Ty::Any)));
                this.block()
            })?;
        }
        if self.tokens.eat("finally") {
            self.body.begin_cleanup()?;
            self.nested(Self::block)?;
        }
        Ok(self.body.end_try()?)
    }

    fn conditional(&mut self) -> Result<()> {
        let condition = self.condition()?;
        self.body.begin_if(condition)?;
        self.nested(Self::block)?;
        if self.tokens.eat("else") {
            self.body.begin_else()?;
            if self.tokens.eat("if") { self.nested(Self::conditional) } else { self.block() }?;
        }
        Ok(self.body.end_if()?)
    }

    fn repetition(&mut self) -> Result<()> {
        if self.tokens.take() == "for" {
            let name = self.tokens.name()?;
            let start = self.tokens.expect("in").and_then(|()| self.value(&Ty::Int))?;
            let end = self.tokens.expect("..").and_then(|()| self.value(&Ty::Int))?;
            let (this, count) = self.body.begin_for(start, end)?;
            self.loops.push(this);
            self.variables.push((name, (count.into(), Ty::Int)));
        } else {
            let (this, condition) = (self.body.begin_loop(), self.condition()?);
            self.loops.push(this);
            self.body.break_unless(this, condition)?;
        }
        self.block()?;
        self.loops.pop();
        Ok(self.body.end_loop()?)
    }
}
