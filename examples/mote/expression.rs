//! Expressions. Each comes to a place and a type, so the same code serves both sides of an assignment.

use anyhow::{Context, Result, bail, ensure};
use midge_frontend::{Callee, Place, Temporary};
use midge_ir::BinaryOp::{Add, And, Mul, Or, SDiv, SRem, Sub};
use midge_ir::Predicate::{Eq, Ne, Sge, Sgt, Sle, Slt};
use midge_ir::{Signedness, Type};

use crate::statement::Compiler;
use crate::syntax::{Signature, Ty};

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
        ensure!(found == *ty || *ty == Ty::Any && found != Ty::Nothing, "expected {ty}, not {found}");
        let value = self.body.read(place)?;
        if found == *ty { Ok(value) } else { self.wrap(value, &found) }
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
            self.fail_if(is_undefined, "{0} cannot be divided by {1}", [lhs, rhs])?;
        }
        Ok(self.body.binary(op, lhs, rhs)?)
    }

    pub fn fail_if(
        &mut self,
        condition: Temporary,
        format: &str,
        [a, b]: [impl Into<Place>; 2],
    ) -> Result<()> {
        self.body.begin_if(condition)?;
        self.body.call(self.program.runtime.fail, &[Place::string(format), a.into(), b.into()])?;
        Ok(self.body.end_if()?)
    }

    pub fn print(&mut self, operand: (Place, Ty)) -> Result<()> {
        let number = self.read(operand, &Ty::Int)?;
        Ok(self.body.call(self.program.runtime.print, &[number.into()]).map(drop)?)
    }

    /// An atom with its fields, indices, calls and conversions.
    fn operand(&mut self) -> Result<(Place, Ty)> {
        let (mut place, mut ty) = self.atom()?;
        while [".", "[", "(", "as", "is"].contains(&self.tokens.peek()) {
            (place, ty) = match (&*self.tokens.take(), &ty) {
                (".", Ty::Struct { fields, .. }) => {
                    let name = self.tokens.name()?;
                    let field = fields.iter().find(|field| field.0 == name);
                    (place.field(&name), field.with_context(|| format!("{ty} has no `{name}`"))?.1.clone())
                }
                ("(", Ty::Function(signature)) => {
                    let closure = Place::from(self.body.read(place)?);
                    let code = Callee::Indirect(
                        closure.clone().indirect(Type::POINTER),
                        signature.prototype(&[Type::MANAGED]),
                    );
                    self.call(code, vec![closure], signature)?
                }
                ("is", Ty::Any) => {
                    let (any, wanted) = (self.body.read(place)?, self.program.parse_type(self.tokens)?);
                    let holds = self.holds(any, &wanted)?;
                    (self.body.convert(holds, Type::I64, Signedness::Unsigned)?.into(), Ty::Int)
                }
                ("as", _) => match self.program.parse_type(self.tokens)? {
                    wanted if ty == Ty::Any && wanted != ty => {
                        let any = self.body.read(place)?;
                        (self.unwrap(any, &wanted)?.into(), wanted)
                    }
                    wanted => (self.read((place, ty), &wanted)?.into(), wanted),
                },
                (sign @ ("." | "["), Ty::Array(element)) => {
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
            "fn" => self.new_closure()?,
            name if let Some(found) = self.variable(name) => found,
            name if self.tokens.eat("(") => self.call_by_name(name)?,
            name => bail!("what is `{name}`?"),
        })
    }

    fn variable(&self, name: &str) -> Option<(Place, Ty)> {
        let local = self.variables.iter().rfind(|(known, _)| known == name).map(|(_, found)| found);
        local.or(self.program.variables.get(name)).cloned()
    }

    /// The rest of a call of a function, of a struct's constructor or of `print`.
    fn call_by_name(&mut self, name: &str) -> Result<(Place, Ty)> {
        if let Some((global, signature)) = self.program.functions.get(name).cloned() {
            return self.call(global.into(), Vec::new(), &signature);
        }
        if let Some(ref ty @ Ty::Struct { ref fields, layout, .. }) = self.program.structs.get(name).cloned()
        {
            let members = self.arguments(fields.iter().map(|field| &field.1))?;
            return Ok((self.body.read(Place::Members(layout, members))?.into(), ty.clone()));
        }
        ensure!(name == "print", "`{name}` is not a function");
        self.expression(0).and_then(|operand| self.print(operand))?;
        self.tokens.expect(")").map(|()| (Place::Null, Ty::Nothing))
    }

    /// The rest of a call, whose first `arguments` are given. The one that a `become` ends with is a tail call.
    fn call(
        &mut self,
        callee: Callee,
        mut arguments: Vec<Place>,
        signature: &Signature,
    ) -> Result<(Place, Ty)> {
        arguments.extend(self.arguments(&signature.params)?);
        if [";", "}"].contains(&self.tokens.peek())
            && self.becoming.take_if(|depth| *depth == self.depth).is_some()
        {
            ensure!(signature.result == self.result, "expected {}, not {}", self.result, signature.result);
            return Ok(self.body.tail_call(callee, &arguments).map(|()| (Place::Null, Ty::Nothing))?);
        }
        Ok((self.body.call(callee, &arguments)?.into(), signature.result.clone()))
    }

    fn arguments<'t>(&mut self, types: impl IntoIterator<Item = &'t Ty>) -> Result<Vec<Place>> {
        let argument = |ty| self.value(ty).inspect(|_| _ = self.tokens.eat(",")).map(Place::from);
        let arguments = types.into_iter().map(argument).collect::<Result<_>>()?;
        self.tokens.expect(")").map(|()| arguments)
    }
}
