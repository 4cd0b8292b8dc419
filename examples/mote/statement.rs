//! Statements, which go from tokens to the builder with no syntax tree between.

use anyhow::{Context, Result, ensure};
use midge_frontend::{FunctionBuilder, Loop, Place};
use midge_ir::Function;

use crate::syntax::{Names, Tokens, Ty};

pub struct Compiler<'a> {
    pub body: FunctionBuilder<'a>,
    pub tokens: &'a mut Tokens,
    pub names: &'a Names,
    /// Those in scope, the innermost last.
    pub variables: Vec<(String, (Place, Ty))>,
    result: Ty,
    loops: Vec<Loop>,
    /// How many blocks and expressions are open. Outside them all, variables are global and values are printed.
    depth: u32,
}

impl<'a> Compiler<'a> {
    pub fn new(body: FunctionBuilder<'a>, tokens: &'a mut Tokens, names: &'a Names) -> Self {
        Self { body, tokens, names, variables: Vec::new(), result: Ty::Nothing, loops: Vec::new(), depth: 0 }
    }

    pub fn function(mut self, params: Vec<(String, Ty)>, result: Ty) -> Result<Function> {
        for ((name, ty), index) in params.into_iter().zip(0..) {
            self.variables.push((name.clone(), (self.body.parameter(index, &name)?.into(), ty)));
        }
        self.result = result;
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
        match () {
            _ if self.tokens.eat("if") => return self.nested(Self::conditional),
            _ if ["for", "while"].contains(&self.tokens.peek()) => return self.nested(Self::repetition),
            _ if self.tokens.eat("let") => self.declaration()?,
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
            let ty = self.names.parse_type(self.tokens)?;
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
