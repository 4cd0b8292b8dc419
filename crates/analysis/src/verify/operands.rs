//! Whether each operand may be used where it is: it exists, and its definition dominates the use.
//!
//! Most operands come from the same block or the entry, or are constants that have been seen before. One table
//! lookup settles those; only the rest ask the dominator tree.

use midge_ir::{
    Attribute, Block, CallKind, ConstantKind, EntityRef, Op, Predecessor, SignatureId, SlotKind, Type, Value,
};

use super::calls::is_intrinsic;
use super::{Check, Verifier};

/// Where a value is known to be usable: in the rest of one block, or as one of the constants below says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Scope(u32);

impl Scope {
    /// The walk has not met the value yet.
    pub const UNKNOWN: Self = Self(u32::MAX);
    /// The walk has passed the definition, but each use needs a closer look.
    const RESTRICTED: Self = Self(u32::MAX - 1);
    /// What holds in the rest of the entry block holds in all the others, which are checked after it.
    const EVERYWHERE: Self = Self(0);

    fn rest_of(block: Block) -> Self {
        Self(block.as_u32())
    }
}

impl Verifier<'_> {
    /// Notes that the walk has passed `inst`. A value whose uses have rules of their own gets no shortcut.
    #[inline]
    pub(super) fn define(&mut self, block: Block, inst: Value) {
        let restricted = matches!(
            self.function.op(inst),
            Op::Call { kind: CallKind::Invoke, .. } | Op::Alloca { kind: SlotKind::SwiftError, .. }
        );
        self.scopes[inst.index()] =
            if restricted || self.ty(inst) == Type::VOID { Scope::RESTRICTED } else { Scope::rest_of(block) };
    }

    #[inline]
    fn is_known_usable(&self, value: Value, block: Block) -> bool {
        self.scopes
            .get(value.index())
            .is_some_and(|&scope| scope == Scope::EVERYWHERE || scope == Scope::rest_of(block))
    }

    /// Checks the operands of `inst`, which is not a phi.
    #[inline]
    pub(super) fn check_operands(&mut self, block: Block, inst: Value) -> Check {
        let mut verdict = Ok(());
        self.function.for_each_operand(inst, |operand| {
            if !self.is_known_usable(operand, block) && verdict.is_ok() {
                verdict = self.check_operand(block, inst, operand);
            }
        });
        verdict
    }

    #[inline(never)]
    fn check_operand(&mut self, block: Block, user: Value, operand: Value) -> Check {
        let Some(home) = self.check_value(user, operand)? else { return Ok(()) };
        let dominates = if home == block {
            self.scopes[operand.index()] != Scope::UNKNOWN
        } else {
            self.reaches(operand, home, block)
        };
        ensure!(
            dominates || !self.is_reachable(block),
            "the definition of {} does not dominate this use",
            self.name(operand)
        );
        Ok(())
    }

    /// Checks a source of `phi`, which is used on the way along `edge`.
    #[inline]
    pub(super) fn check_source(&mut self, phi: Value, source: Value, edge: Predecessor) -> Check {
        if self.is_known_usable(source, edge.block) {
            return Ok(());
        }
        let Some(home) = self.check_value(phi, source)? else { return Ok(()) };
        let dominates = if home == edge.block {
            edge.index == 0 || !self.is_invoke(source)
        } else {
            self.reaches(source, home, edge.block)
        };
        ensure!(
            dominates || !self.is_reachable(edge.block),
            "the definition of {} does not dominate the edge on which this phi uses it",
            self.name(source)
        );
        Ok(())
    }

    fn is_invoke(&self, value: Value) -> bool {
        matches!(self.function.op(value), Op::Call { kind: CallKind::Invoke, .. })
    }

    fn is_reachable(&self, block: Block) -> bool {
        self.dominators.as_ref().is_none_or(|tree| tree.order().is_reachable(block))
    }

    /// Whether every path to `block` defines `value`, which is in another block, `home`.
    fn reaches(&mut self, value: Value, home: Block, block: Block) -> bool {
        let Some(tree) = &self.dominators else { return false };
        if !self.is_invoke(value) {
            return tree.dominates(home, block);
        }
        // The result of an invoke exists only past its normal edge, so that must be the only way in to its end.
        let Some(normal) = self.function.outgoing(home).first() else { return false };
        let edges = self.function.incoming(normal.block);
        let is_only_entry = || {
            edges.iter().zip(0..).all(|(edge, position)| {
                position == normal.index
                    || tree.dominates(normal.block, edge.block)
                    || !tree.order().is_reachable(edge.block)
            })
        };
        tree.dominates(normal.block, block)
            && (edges.len() == 1 || *self.shared_destinations.entry(home).or_insert_with(is_only_entry))
    }

    /// Checks all but dominance, and returns the block that defines `value`, if one does.
    #[inline(always)]
    fn check_value(&mut self, user: Value, value: Value) -> Check<Option<Block>> {
        let function = self.function;
        ensure!(value.index() < function.value_bound(), "use of a value of another function");
        ensure!(self.ty(value) != Type::VOID, "an instruction that yields no value cannot be an operand");
        let home = function.block_of(value);
        match *function.op(value) {
            _ if self.is_swift_error(value) => self.check_swift_error_use(user, value)?,
            _ if home.is_some() => {}
            Op::Param(index) if function.params().get(index as usize) == Some(&value) => {
                self.scopes[value.index()] = Scope::EVERYWHERE;
            }
            op if op.is_constant() => self.check_constant_use(user, value)?,
            Op::Forward(_) => fail!("use of a value that has been replaced"),
            _ => fail!("use of a value that is not defined"),
        }
        Ok(home)
    }

    fn check_constant_use(&mut self, user: Value, value: Value) -> Check {
        let function = self.function;
        match *function.op(value) {
            Op::Int(word) => {
                let fits = self
                    .ty(value)
                    .int_width()
                    .is_some_and(|width| (word.get().checked_ilog2() < Some(width)) && width <= 64);
                ensure!(fits, "an integer constant does not fit type '{}'", self.show(self.ty(value)));
            }
            Op::Global { global, offset: 0 } if is_intrinsic(self.module, global) => {
                ensure!(self.is_only_called(user, value), "cannot take the address of an intrinsic");
                return self.constants.check_address(global, self.ty(value));
            }
            Op::Global { global, .. } => self.constants.check_address(global, self.ty(value))?,
            Op::Constant(id) => match function.constant_data(id).kind {
                ConstantKind::Assembly(_) => {
                    ensure!(self.is_only_called(user, value), "cannot take the address of inline assembly");
                    return Ok(());
                }
                ConstantKind::Metadata(_) => {
                    let is_argument =
                        matches!(function.op(user), Op::Call { .. }) && self.ty(value) == Type::METADATA;
                    ensure!(is_argument, "metadata can only be the argument of an intrinsic");
                    return Ok(());
                }
                _ => self.constants.check(function.constant_data(id))?,
            },
            _ => {
                function.as_constant(value).iter().try_for_each(|constant| self.constants.check(constant))?
            }
        }
        self.scopes[value.index()] = Scope::EVERYWHERE;
        Ok(())
    }

    /// The signature and arguments of `inst`, if it is a call.
    fn arguments(&self, inst: Value) -> Option<(SignatureId, &[Value])> {
        let Op::Call { operands, signature, .. } = *self.function.op(inst) else { return None };
        let count = operands.len().checked_sub(self.module.signatures[signature].bundle_operand_count())?;
        Some((signature, &self.function.list(operands)[..count]))
    }

    /// Whether `user` is a call that has `value` as its callee or in a bundle, and not as an argument.
    fn is_only_called(&self, user: Value, value: Value) -> bool {
        self.arguments(user).is_some_and(|(_, arguments)| !arguments.contains(&value))
    }

    #[inline]
    fn is_swift_error(&self, value: Value) -> bool {
        match *self.function.op(value) {
            Op::Alloca { kind, .. } => kind == SlotKind::SwiftError,
            Op::Param(index) => self
                .module
                .param_attributes(self.function.signature, index as usize)
                .has(Attribute::SwiftError),
            _ => false,
        }
    }

    fn check_swift_error_use(&self, user: Value, slot: Value) -> Check {
        let allowed = match *self.function.op(user) {
            Op::Load { .. } => true,
            Op::Store { value, .. } => value != slot,
            Op::Call { callee, .. } if let Some((signature, arguments)) = self.arguments(user) => {
                // The attribute may be on the call or on the callee.
                let declared = self
                    .function
                    .as_global(callee)
                    .and_then(|global| self.module.globals.get(global)?.signature());
                let takes_error = |signature, index| {
                    self.module.param_attributes(signature, index).has(Attribute::SwiftError)
                };
                arguments.iter().enumerate().filter(|&(_, &argument)| argument == slot).all(|(index, _)| {
                    takes_error(signature, index)
                        || declared.is_some_and(|declared| takes_error(declared, index))
                })
            }
            _ => false,
        };
        ensure!(
            allowed,
            "a swifterror value can only be loaded from, stored to, or passed as a swifterror argument"
        );
        Ok(())
    }
}
