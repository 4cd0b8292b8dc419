//! One step: fetching operands, dispatching on the operation, and following edges.

use midge_ir::{EntityRef, Int, Op, Type, Value};
use smallvec::SmallVec;

use super::{Guarantees, Machine};
use crate::compute::promised;
use crate::error::{Result, undefined, unsupported};
use crate::memory::Kind;
use crate::value::{Datum, Quality, Scalar};

impl Machine<'_> {
    #[inline]
    pub fn operand(&mut self, value: Value) -> Result<Datum> {
        let frame = self.frame();
        let body = frame.body;
        match *body.op(value) {
            Op::Int(word) => Ok(Scalar::new(self.types().scalar_bits(body.ty(value)), word.get()).into()),
            Op::Global { .. } | Op::Zero | Op::Undef | Op::Poison | Op::Constant(_) | Op::Forward(_) => {
                self.rare_operand(value)
            }
            _ => Ok(self.registers[frame.first_register + value.index()].clone()),
        }
    }

    fn rare_operand(&mut self, value: Value) -> Result<Datum> {
        let body = self.frame().body;
        match body.as_constant(value) {
            Some(constant) => self.constant(&constant),
            None => self.operand(body.resolve(value)),
        }
    }

    #[inline]
    pub fn operands<const N: usize>(&mut self, values: [Value; N]) -> Result<[Datum; N]> {
        let mut operands = [const { Datum::Void }; N];
        for (operand, value) in operands.iter_mut().zip(values) {
            *operand = self.operand(value)?;
        }
        Ok(operands)
    }

    /// An operand that must be neither undef nor poison.
    #[inline]
    pub(super) fn required(&mut self, value: Value, role: &str) -> Result<u64> {
        let operand = self.operand(value)?;
        self.require(operand.scalar(), role)
    }

    /// Gives a parameter or instruction its value, which is poison if it contradicts the recorded facts.
    #[inline]
    pub(super) fn assign(&mut self, value: Value, mut datum: Datum) -> Result<()> {
        let frame = self.frame();
        let register = frame.first_register + value.index();
        if frame.plan.has_facts
            && let Some(facts) = frame.body.facts(value)
        {
            datum = self.enforce(&Guarantees::of_facts(facts), datum)?;
        }
        self.registers[register] = datum;
        Ok(())
    }

    /// Gives the running instruction its result, and goes on to the next.
    #[inline]
    pub fn finish(&mut self, result: Datum) -> Result<()> {
        let (body, inst) = (self.frame().body, self.frame().inst);
        self.assign(inst, result)?;
        match body.next_inst(inst) {
            Some(next) => self.frame_mut().inst = next,
            // An invoke or `callbr` that returns.
            None => self.take_edge(0)?,
        }
        Ok(())
    }

    pub(super) fn step(&mut self) -> Result<()> {
        self.burn(1)?;
        let (body, inst) = (self.frame().body, self.frame().inst);
        let (op, ty) = (body.op(inst), body.ty(inst));
        let result = match *op {
            _ if op.is_pure() => self.compute(op, ty)?,
            Op::Jump => return self.take_edge(0),
            Op::Branch { condition } => {
                let holds = self.required(condition, "the condition of a branch")?;
                return self.take_edge(1 - holds as usize);
            }
            Op::Switch { value, cases } => return self.switch(value, body.list(cases)),
            Op::IndirectJump { address } => return self.jump_to(address),
            Op::Call { .. } => return self.call(),
            Op::Return { value } => {
                let result = value.expand().map_or(Ok(Datum::Void), |value| self.operand(value))?;
                return self.return_with(result);
            }
            Op::Resume { value } => return self.resume(value),
            Op::Unreachable => return undefined("unreachable code is reached"),
            Op::Assume { condition } => match self.required(condition, "an assumption")? {
                0 => return undefined("an assumption is false"),
                _ => Datum::Void,
            },
            Op::LandingPad { .. } => return undefined("a landing pad is reached without an exception"),
            Op::Funclet { .. } => return unsupported("funclets"),
            _ => self.touch_memory(op, ty)?,
        };
        self.finish(result)
    }

    fn switch(&mut self, value: Value, cases: &[Value]) -> Result<()> {
        let (body, operand) = (self.frame().body, self.operand(value)?);
        self.require(operand.scalar(), "the operand of a switch")?;
        self.burn_bytes(cases.len() as u64)?;
        let matches = |&case: &Value| body.as_int(case).as_ref() == Some::<&Int>(&operand.scalar().bits);
        self.take_edge(cases.iter().position(matches).map_or(0, |at| at + 1))
    }

    fn jump_to(&mut self, address: Value) -> Result<()> {
        let (body, address) = (self.frame().body, self.operand(address)?);
        let target = self.require(address.scalar(), "the target of an indirect branch")?;
        let object = self.memory.find(address.scalar().origin, target).filter(|object| object.base == target);
        let block = self.frame().block();
        let labelled = |to| body.label(to).map(|label| Kind::Block(body.global(), label));
        match object
            .and_then(|object| body.successors(block).position(|to| labelled(to) == Some(object.kind)))
        {
            Some(index) => self.take_edge(index),
            None => undefined("an indirect branch goes to none of its destinations"),
        }
    }

    /// Follows an edge out of the running block. All the phis at its end take their sources at once.
    pub(super) fn take_edge(&mut self, index: usize) -> Result<()> {
        let body = self.frame().body;
        let edge = body.outgoing(self.frame().block())[index];
        let mut sources = SmallVec::<[Datum; 8]>::new();
        for phi in body.phis(edge.block) {
            let source = self.operand(body.sources(phi)[edge.index as usize])?;
            sources.push(promised(body.op(phi).flags(), self.types().lane(body.ty(phi)), source)?);
        }
        self.burn(sources.len() as u64)?;
        for (phi, source) in body.phis(edge.block).zip(sources) {
            self.assign(phi, source)?;
        }
        self.frame_mut().inst = body.first_non_phi(edge.block);
        Ok(())
    }

    /// A value of type `ty` that stands for the number `token`, and that nothing may depend on.
    pub(super) fn opaque(&self, ty: Type, token: usize) -> Datum {
        Scalar::new(self.types().scalar_bits(ty), token as u64).loosened(Quality::Chosen).into()
    }
}
