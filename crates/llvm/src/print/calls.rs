//! Calls, and the operations that LLVM has only as intrinsics.

use midge_ir::{Align, CallKind, Flags, FloatKind, Intrinsic, Name, Op, SignatureId, Text, Type, Value};
use smallvec::SmallVec;

use super::function::BodyPrinter;
use super::printer::Printer;
use crate::builtin::Builtin;
use crate::spelling::Spell;

impl Printer<'_> {
    /// The suffix that stands for `ty` in an intrinsic's name.
    fn mangled(&mut self, ty: Type) -> &mut Self {
        if let Some(vector) = self.module.types.as_vector(ty) {
            return self.put_if(vector.scalable, "nx").put("v").number(vector.lanes).mangled(vector.element);
        }
        match (ty.address_space(), ty.float_kind()) {
            (Some(space), _) => self.put("p").number(space),
            (_, Some(FloatKind::BFloat)) => self.put("bf16"),
            (_, Some(FloatKind::DoubleDouble)) => self.put("ppcf128"),
            (_, Some(kind)) => self.put("f").number(kind.bits()),
            _ => self.ty(ty),
        }
    }

    /// Declares `builtin`, and returns the start of a call of it.
    fn declare_builtin(&mut self, builtin: Builtin, result: Type, params: &[Type]) -> Text {
        let overloads: &[Type] = match builtin {
            Builtin::Pure(Intrinsic::SCompare | Intrinsic::UCompare) => &[result, params[0]],
            Builtin::Copy(_) => &params[..3],
            Builtin::Fill => &[params[0], params[2]],
            Builtin::StackSave => &[result],
            Builtin::Assume | Builtin::Debug => &[],
            Builtin::Pure(_) | Builtin::Lifetime(_) | Builtin::StackRestore => &params[..1],
        };
        let name = self.capture(|printer| {
            overloads
                .iter()
                .fold(printer.put("llvm.").put(builtin.stem()), |printer, &ty| printer.put(".").mangled(ty))
        });
        let name = Name::Text(name.into());
        self.declare(&name, result, params);
        self.capture(|printer| printer.ty(result).name(" @", &name).put("(")).into()
    }
}

impl BodyPrinter<'_, '_> {
    pub fn call(
        &mut self,
        kind: CallKind,
        flags: Flags,
        callee: Value,
        operands: &[Value],
        id: SignatureId,
    ) -> &mut Self {
        let module = self.printer.module;
        let (signature, ty) = (&module.signatures[id], module.function_type(id));
        match kind {
            CallKind::Plain => self.put("call"),
            CallKind::Tail => self.put("tail call"),
            CallKind::MustTail => self.put("musttail call"),
            CallKind::NoTail => self.put("notail call"),
            CallKind::Invoke => self.put("invoke"),
            CallKind::Branch => self.put("callbr"),
        };
        if !flags.is_empty() && !matches!(kind, CallKind::Invoke | CallKind::Branch) {
            self.printer.put(" ").flags(flags).out.pop();
        }
        self.printer.convention(&signature.convention).attributes(signature.result);
        if kind != CallKind::Branch {
            self.printer.address_space(self.function.ty(callee), module.types.layout().program_space);
        }
        self.put(" ").ty(if ty.variadic { signature.ty } else { ty.result }).put(" ").value(callee).put("(");
        let (arguments, bundled) =
            operands.split_at(operands.len().saturating_sub(signature.bundle_operand_count()));
        for (position, &argument) in arguments.iter().enumerate() {
            let ty = self.function.ty(argument);
            self.printer.put_if(position > 0, ", ").ty(ty).attributes(signature.param(position));
            self.put(" ").value(argument);
        }
        let forwards = kind == CallKind::MustTail && module.function_type(self.function.signature).variadic;
        self.printer.ellipsis(forwards, arguments.len()).put(")").attributes(signature.function);
        if !signature.bundles.is_empty() {
            self.bundles(&signature.bundles, bundled);
        }
        let count = self.function.outgoing(self.block).len();
        match kind {
            CallKind::Invoke => self.put(" to ").successor(0).put(" unwind ").successor(1),
            CallKind::Branch => self.put(" to ").successor(0).put(" ").successors(1..count),
            _ => self,
        }
    }

    fn bundles(&mut self, bundles: &[(Text, u32)], mut operands: &[Value]) {
        for (position, (tag, count)) in bundles.iter().enumerate() {
            self.printer.put(if position == 0 { " [ " } else { ", " }).string(tag);
            self.put("(").operands(operands.split_off(..*count as usize).unwrap_or_default()).put(")");
        }
        self.put(" ]");
    }

    /// An operation with a result of type `ty`, as a call of its intrinsic.
    pub fn builtin(&mut self, op: &Op, ty: Type) -> &mut Self {
        let (mut aligns, mut last) = ([Align::BYTE; 3], None);
        let (builtin, arguments): (_, &[Value]) = match *op {
            Op::Intrinsic { intrinsic, flags, ref arguments } => {
                last = intrinsic.has_edge_argument().then(|| flags.contains(Flags::EDGE_IS_POISON));
                (Builtin::Pure(intrinsic), &arguments[..intrinsic.arity()])
            }
            Op::Copy { destination, source, length, destination_align, source_align, overlap } => {
                (aligns[0], aligns[1], last) = (destination_align, source_align, Some(false));
                (Builtin::Copy(overlap), &[destination, source, length])
            }
            Op::Fill { destination, byte, length, align } => {
                (aligns[0], last) = (align, Some(false));
                (Builtin::Fill, &[destination, byte, length])
            }
            Op::Lifetime { marker, slot } => (Builtin::Lifetime(marker), &[slot]),
            Op::Assume { condition } => (Builtin::Assume, &[condition]),
            Op::StackSave => (Builtin::StackSave, &[]),
            Op::StackRestore { saved } => (Builtin::StackRestore, &[saved]),
            _ => return self.put(format!("<{op:?} is not an instruction>")),
        };
        self.opcode("call", op.flags() & Flags::FAST).builtin_callee(builtin, ty, arguments, last.is_some());
        for (position, (&argument, align)) in arguments.iter().zip(aligns).enumerate() {
            let ty = self.function.ty(argument);
            self.put_if(position > 0, ", ").ty(ty);
            if align != Align::BYTE {
                self.put(" align ").number(align.bytes());
            }
            self.put(" ").value(argument);
        }
        self.put_if(last == Some(true), ", i1 true").put_if(last == Some(false), ", i1 false").put(")")
    }

    /// The result type, the name and the opening parenthesis. `has_flag` adds a last parameter of type `i1`.
    #[inline]
    fn builtin_callee(&mut self, builtin: Builtin, result: Type, arguments: &[Value], has_flag: bool) {
        let mut types = [result, Type::VOID, Type::VOID, Type::VOID];
        for (ty, &argument) in types[1..].iter_mut().zip(arguments) {
            *ty = self.function.ty(argument);
        }
        if let Some(text) = self.printer.builtin_calls.get(&(builtin, types)) {
            self.printer.out.put(text);
            return;
        }
        let params: SmallVec<[Type; 4]> =
            types[1..=arguments.len()].iter().copied().chain(has_flag.then_some(Type::BOOL)).collect();
        let text = self.printer.declare_builtin(builtin, result, &params);
        self.printer.put(&text).builtin_calls.insert((builtin, types), text);
    }
}
