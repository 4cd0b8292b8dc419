//! Expressions. Each comes to a place and a type, so the same code serves both sides of an assignment.

use anyhow::{Context, Result, bail, ensure};
use midge_frontend::{Place, Temporary};
use midge_ir::BinaryOp::{Add, And, Mul, Or, SDiv, SRem, Sub};
use midge_ir::Predicate::{Eq, Ne, Sge, Sgt, Sle, Slt};
use midge_ir::{Signedness, Type};

use crate::statement::Compiler;
use crate::syntax::Ty;

/// The operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 3] = [&["==", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"]];

impl Compiler<'_> {
    /// An expression of type `ty`, read at once.
    pub fn value(&mut self, ty: &Ty) -> Result<Temporary> {
        self.expression(0).and_then(|operand| self.read(operand, ty))
    }

    pub fn condition(&mut self) -> Result<Temporary> {
        self.value(&Ty::Int).and_then(|value| Ok(self.body.compare(Ne, value, 0i64)?))
    }

    fn read(&mut self, (place, found): (Place, Ty), ty: &Ty) -> Result<Temporary> {
        ensure!(found == *ty, "expected {ty}, not {found}");
        Ok(self.body.read(place)?)
    }

    /// An expression whose operators are at `level` or tighter.
    pub fn expression(&mut self, level: usize) -> Result<(Place, Ty)> {
        let mut result = self.nested(Self::operand)?;
        while let Some(own) = (level..LEVELS.len()).find(|&at| LEVELS[at].contains(&self.tokens.peek())) {
            let (sign, lhs) = (self.tokens.take(), self.read(result, &Ty::Int)?);
            let rhs = self.expression(own + 1).and_then(|rhs| self.read(rhs, &Ty::Int))?;
            result = (self.operate(&sign, lhs, rhs)?.into(), Ty::Int);
        }
        Ok(result)
    }

    fn operate(&mut self, sign: &str, lhs: Temporary, rhs: Temporary) -> Result<Temporary> {
        let at = LEVELS.concat().iter().position(|&known| known == sign).context("no such operator")?;
        if let Some(&predicate) = [Eq, Ne, Slt, Sle, Sgt, Sge].get(at) {
            let truth = self.body.compare(predicate, lhs, rhs)?;
            return Ok(self.body.convert(truth, Type::I64, Signedness::Unsigned)?);
        }
        let (op, body) = ([Add, Sub, Mul, SDiv, SRem][at - LEVELS[0].len()], &mut self.body);
        if op.is_division() {
            let (is_least, by_minus_one) = (body.compare(Eq, lhs, i64::MIN)?, body.compare(Eq, rhs, -1i64)?);
            let (wraps, by_zero) = (body.binary(And, is_least, by_minus_one)?, body.compare(Eq, rhs, 0i64)?);
            let is_undefined = body.binary(Or, wraps, by_zero)?;
            self.fail_if(is_undefined, "%ld cannot be divided by %ld\n", [lhs, rhs])?;
        }
        Ok(self.body.binary(op, lhs, rhs)?)
    }

    fn call_runtime(&mut self, name: &str, arguments: &[Place]) -> Result<Temporary> {
        let function = crate::runtime(self.body.unit(), name);
        Ok(self.body.call(function, arguments)?)
    }

    fn fail_if(&mut self, condition: Temporary, format: &str, [a, b]: [Temporary; 2]) -> Result<()> {
        self.body.begin_if(condition)?;
        self.call_runtime("fail", &[Place::string(format), a.into(), b.into()])?;
        Ok(self.body.end_if()?)
    }

    pub fn print(&mut self, operand: (Place, Ty)) -> Result<()> {
        let number = self.read(operand, &Ty::Int)?;
        self.call_runtime("dprintf", &[1.into(), Place::string("%ld\n"), number.into()]).map(drop)
    }

    /// An atom with its fields and indices.
    fn operand(&mut self) -> Result<(Place, Ty)> {
        let (mut place, mut ty) = self.atom()?;
        while [".", "["].contains(&self.tokens.peek()) {
            (place, ty) = match (&*self.tokens.take(), &ty) {
                (".", Ty::Struct { fields, .. }) => {
                    let name = self.tokens.name()?;
                    let field = fields.iter().find(|field| field.0 == name);
                    (place.field(&name), field.with_context(|| format!("{ty} has no `{name}`"))?.1.clone())
                }
                (sign, Ty::Array(element)) => {
                    let layout = self.body.unit().counted_array(element.lower())?;
                    let array = Place::from(self.body.read(place)?).indirect(layout);
                    if sign == "." {
                        self.tokens.expect("length")?;
                        (self.body.read(array.length())?.into(), Ty::Int)
                    } else {
                        let index = self.value(&Ty::Int)?;
                        self.tokens.expect("]").map(|()| (array.element(index), Ty::clone(element)))?
                    }
                }
                (sign, _) => bail!("`{sign}` cannot follow {ty}"),
            };
        }
        Ok((place, ty))
    }

    fn atom(&mut self) -> Result<(Place, Ty)> {
        Ok(match &*self.tokens.take() {
            "(" => self.expression(0).and_then(|inner| self.tokens.expect(")").map(|()| inner))?,
            "[" => self.new_array()?,
            "-" => {
                let operand = self.nested(Self::operand).and_then(|operand| self.read(operand, &Ty::Int))?;
                (self.body.negate(operand)?.into(), Ty::Int)
            }
            digits if digits.starts_with(char::is_numeric) => (digits.parse::<i64>()?.into(), Ty::Int),
            name if self.tokens.eat("(") => {
                self.call(name).and_then(|it| self.tokens.expect(")").map(|()| it))?
            }
            name => {
                let local = self.variables.iter().rfind(|(known, _)| known == name).map(|(_, found)| found);
                local
                    .or(self.names.variables.get(name))
                    .with_context(|| format!("what is `{name}`?"))?
                    .clone()
            }
        })
    }

    /// The rest of `[element; length]`.
    fn new_array(&mut self) -> Result<(Place, Ty)> {
        let (element, ty) = self.expression(0)?;
        let (element, layout) = (self.body.read(element)?, self.body.unit().counted_array(ty.lower())?);
        let length = self.tokens.expect(";").and_then(|()| self.value(&Ty::Int))?;
        let size = self.body.array_size(layout, length)?;
        let pointer = self.call_runtime("malloc", &[size.into()])?;
        let is_refused = self.body.compare(Eq, pointer, Place::Null)?;
        self.fail_if(is_refused, "there is no room for %ld elements\n", [length; 2])?;
        let array = Place::from(pointer).indirect(layout);
        self.body.assign(array.clone().length(), length)?;
        let (_, index) = self.body.begin_for(0i64, length)?;
        self.body.assign(array.element(index), element).and_then(|()| self.body.end_loop())?;
        self.tokens.expect("]").map(|()| (pointer.into(), Ty::Array(ty.into())))
    }

    /// The arguments of a function, of a struct's constructor or of `print`.
    fn call(&mut self, name: &str) -> Result<(Place, Ty)> {
        let argument =
            |this: &mut Self, ty| this.value(ty).inspect(|_| _ = this.tokens.eat(",")).map(Place::from);
        if let Some((global, params, result)) = self.names.functions.get(name) {
            let arguments = params.iter().map(|ty| argument(self, ty)).collect::<Result<Vec<_>>>()?;
            return Ok((self.body.call(*global, &arguments)?.into(), result.clone()));
        }
        if let Some(ty @ Ty::Struct { fields, layout, .. }) = self.names.structs.get(name) {
            let whole = self.body.variable(name, *layout)?;
            for (field, ty) in fields {
                let value = argument(self, ty)?;
                self.body.assign(Place::from(whole).field(field), value)?;
            }
            return Ok((self.body.read(whole)?.into(), ty.clone()));
        }
        ensure!(name == "print", "`{name}` is not a function");
        self.expression(0).and_then(|operand| self.print(operand)).map(|()| (Place::Null, Ty::Nothing))
    }
}
