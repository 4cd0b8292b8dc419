//! Inline assembly that has no instructions. It only hides values from the optimiser, so each output is the input that
//! is tied to it.

use cranelift_codegen::ir::{AbiParam, InstBuilder};
use midge_ir::{InlineAssembly, Type, Value};

use super::{Lowering, Parts, TRUSTED, shape};

/// Where an output goes.
#[derive(Clone, Copy)]
enum Output {
    /// To a member of the result, which has this type.
    Result(Type),
    /// To this address.
    Memory(Value),
}

impl Lowering<'_> {
    /// The result of `assembly`, unless it has instructions or reads a particular register.
    pub(super) fn empty_assembly(
        &mut self,
        assembly: &InlineAssembly,
        result: Type,
        operands: &[Value],
    ) -> Option<Parts> {
        assembly.is_blank().then_some(())?;
        let mut members: Vec<_> = match result {
            Type::VOID => Vec::new(),
            _ if result.is_aggregate() => {
                shape::members(&self.module.types, result).map(|(ty, _)| ty).collect()
            }
            _ => vec![result],
        };
        members.reverse();

        let (mut operands, mut outputs) = (operands.iter().copied(), Vec::new());
        for constraint in str::from_utf8(&assembly.constraints).ok()?.split_terminator(',') {
            let output = match constraint.as_bytes() {
                [b'~', ..] => continue,
                [b'=', b'*', ..] => Output::Memory(operands.next()?),
                [b'=', ..] => Output::Result(members.pop()?),
                _ => {
                    let input = operands.next()?;
                    if constraint.starts_with(|first: char| first.is_ascii_digit()) {
                        let (_, _, tied) = outputs.get_mut(constraint.parse::<usize>().ok()?)?;
                        *tied = Some(input);
                    }
                    self.compute_anyway(input);
                    continue;
                }
            };
            outputs.push((output, constraint, None));
        }
        members.is_empty().then_some(())?;
        self.ins().sequence_point();

        let mut parts = Parts::new();
        for (output, constraint, tied) in outputs {
            match (output, tied) {
                (_, None) if constraint.contains('{') => return None,
                (Output::Result(ty), None) => parts.extend(self.zero(ty)),
                (Output::Result(ty), Some(input)) if self.function.ty(input) == ty => {
                    parts.extend(self.settled_parts(input));
                }
                (Output::Result(ty), Some(input)) => {
                    let is_word =
                        |ty: Type| ty.is_pointer() || ty.int_width().is_some_and(|width| width <= 64);
                    (is_word(ty) && is_word(self.function.ty(input))).then_some(())?;
                    let input = self.get(input);
                    let resized = self.resize(shape::integer(self.width(ty)), input);
                    parts.push(self.clean(resized, self.width(ty)));
                }
                (Output::Memory(_), None) => {}
                (Output::Memory(address), Some(input)) => {
                    self.function.ty(address).is_pointer().then_some(())?;
                    let (stored, place) = (self.parts(input), self.place(address));
                    self.store(TRUSTED, self.function.ty(input), &stored, place);
                }
            }
        }
        Some(parts)
    }

    /// Benchmarks use empty assembly to keep the work that makes its inputs.
    fn compute_anyway(&mut self, input: Value) {
        if self.function.op(input).is_instruction() && self.place_in_frame(input).is_none() {
            for part in self.parts(input) {
                self.emit_instruction(&[], &[(AbiParam::new(self.type_of(part)), part)]);
            }
        }
    }
}
