//! Calls, invokes and `callbr`s, and their operand bundles.

use midge_ir::{CallKind, Constant, ConstantKind, Flags, Op, Signature, SignatureId, Type, Value};
use smallvec::SmallVec;

use super::body::Body;
use super::constants::refuse_assembly;
use super::operands::Operand;
use super::record::Record;
use crate::bitcode::codes::{body, call, decode_flags};
use crate::build::{CallAttributes, Result, Term};
use crate::builtin::Builtin;

/// The bits that hold a calling convention.
const CONVENTION: u64 = (1 << 10) - 1;

impl Body<'_> {
    /// Keeps an operand bundle for the call that follows.
    pub fn bundle(&mut self, mut record: Record<'_>) -> Result<()> {
        let tag = self.context.budget.copy(record.pick(&self.context.bundle_tags, "tag for a bundle")?)?;
        let before = self.locals.bundles.1.len();
        while let Some(&first) = record.operands.first() {
            let operand = match first {
                call::METADATA_FOLLOWS => {
                    record.next().and_then(|_| self.mention_of(&mut record, Type::METADATA))?
                }
                _ => self.mention(&mut record)?,
            };
            self.locals.bundles.1.push(operand);
        }
        let (tags, operands) = &mut self.locals.bundles;
        tags.push((tag.into(), (operands.len() - before) as u32));
        Ok(())
    }

    /// Defines a call of any kind. One of an `llvm.dbg.*` intrinsic becomes a debug record.
    #[inline(never)]
    pub fn call(&mut self, mut record: Record<'_>) -> Result<()> {
        let list_number = record.operands.first().map_or(0, |&number| number as u32);
        let list = self.context.attribute_list(&mut record)?;
        let (kind, convention, flags) = self.call_marks(&mut record)?;
        let (ty, target) = (self.ty(&mut record)?, self.mention(&mut record)?);
        let function = self.module.types.as_function(ty).ok_or_else(|| record.invalid("function type"))?;

        // A global gets no value until it is known that the call remains one.
        let (early, builtin) = match self.term(target.id)? {
            Some(&Term::Constant(Constant { kind: ConstantKind::Global { global, offset: 0 }, .. })) => {
                if self.context.builtins[global] == Some(Builtin::Debug) {
                    return self.call_debug_intrinsic(record, global).map(|()| self.define_nothing());
                }
                (None, self.context.builtins[global])
            }
            _ => (Some(self.value(target)?), None),
        };
        let mut operands = SmallVec::<[Value; 12]>::new();
        for &param in &function.params {
            operands.push(self.operand_of(&mut record, param)?);
        }
        while function.variadic && !record.is_empty() {
            operands.push(self.operand(&mut record)?);
        }
        let (count, has_bundles) = (operands.len(), !self.locals.bundles.0.is_empty());
        if let (Some(builtin), CallKind::Plain | CallKind::Tail | CallKind::NoTail, false) =
            (builtin, kind, has_bundles)
        {
            let attributes =
                CallAttributes { function: list.function, params: [list.param(0), list.param(1)] };
            if let Some(op) = self.builder.builtin_op(builtin, flags, function.result, attributes, &operands)
            {
                return self.define_any((op, function.result));
            }
        }

        let key = (ty, list_number, convention as u32, count as u32);
        let mut signature = match self.locals.signatures.get(&key) {
            Some(&known) => known,
            None => *self.locals.signatures.entry(key).or_insert(list.signature(
                self.module,
                &record,
                ty,
                convention,
                count,
            )?),
        };
        if has_bundles {
            signature = self.add_bundles(signature, &mut operands)?;
        }
        let callee = early.map_or_else(|| self.value(target), Ok)?;
        let operands = self.builder.function.create_list(&operands);
        self.define(function.result, || Op::Call { kind, flags, callee, operands, signature })
    }

    /// The kind, convention and flags of a call. Its successors are added.
    #[inline]
    fn call_marks(&mut self, record: &mut Record<'_>) -> Result<(CallKind, u64, Flags)> {
        let marks = record.next()?;
        if marks & if record.code == body::INVOKE { call::INVOKE_STATES_TYPE } else { call::STATES_TYPE } == 0
        {
            return Err(record.invalid("function type"));
        }
        let kind = match record.code {
            body::INVOKE => {
                self.successors(record.take(2)?)?;
                return Ok((CallKind::Invoke, marks & CONVENTION, Flags::empty()));
            }
            body::CALL_BRANCH => {
                self.successor(record)?;
                let count = record.next()?;
                self.successors(record.take(count)?)?;
                CallKind::Branch
            }
            _ if marks & call::MUST_TAIL != 0 => CallKind::MustTail,
            _ if marks & call::NO_TAIL != 0 => CallKind::NoTail,
            _ if marks & call::TAIL != 0 => CallKind::Tail,
            _ => CallKind::Plain,
        };
        let has_flags = kind != CallKind::Branch && marks & call::HAS_FLAGS != 0;
        let flags = if has_flags { decode_flags(Flags::FAST, record.next()?) } else { Flags::empty() };
        Ok((kind, marks >> call::CONVENTION_SHIFT & CONVENTION, flags))
    }

    /// `plain` with the bundles that have been kept, whose operands join `operands`.
    fn add_bundles(&mut self, plain: SignatureId, operands: &mut impl Extend<Value>) -> Result<SignatureId> {
        let (bundles, bundled): (_, Vec<Operand>) = std::mem::take(&mut self.locals.bundles);
        for operand in bundled {
            if operand.ty != Type::METADATA
                && let Some(term) = self.term(operand.id)?
            {
                refuse_assembly(self.builder.at, term)?;
            }
            operands.extend([self.value(operand)?]);
        }
        let signatures = &self.module.signatures;
        Ok(signatures.intern(Signature { bundles: bundles.into(), ..signatures[plain].clone() }))
    }
}
