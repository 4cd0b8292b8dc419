//! The intrinsics that the IR keeps as calls.
//!
//! The verifier knows nothing of their types, so each is recognised by its name and by the types of the call.

use cranelift_codegen::ir::{self, InstBuilder, TrapCode, types};
use midge_analysis::{Aliases, NullSize, ObjectSizes, SizeBound};
use midge_ir::{CastOp, Flags, FloatKind, FloatPredicate, Overlap, Signedness, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::float::{Extreme, is_native, suffix};
use super::integer::low_bits;
use super::{Lowering, Parts, TRUSTED, shape};

/// Hints, which need no code.
const IGNORED: &[&str] = &[
    "assume",
    "dbg",
    "donothing",
    "sideeffect",
    "prefetch",
    "experimental.noalias.scope.decl",
    "invariant.start",
    "invariant.end",
    "var.annotation",
    "fake.use",
    "va_end",
];

/// Those that return their first argument.
const TRANSPARENT: &[&str] = &[
    "threadlocal.address",
    "expect.with.probability",
    "launder.invariant.group",
    "strip.invariant.group",
    "annotation",
    "ptr.annotation",
    "arithmetic.fence",
];

/// Those that are the C library's functions of the same names.
const MATHEMATICS: &[&str] = &[
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "atan2",
    "sinh",
    "cosh",
    "tanh",
    "exp",
    "exp2",
    "exp10",
    "log",
    "log2",
    "log10",
    "pow",
    "rint",
    "nearbyint",
    "roundeven",
];

/// Whether `name` is `stem`, perhaps with type suffixes.
fn is(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Lowering<'_> {
    /// The result of the intrinsic whose name follows `llvm.`, unless it is not supported.
    pub(super) fn intrinsic_call(&mut self, name: &str, result: Type, operands: &[Value]) -> Option<Parts> {
        let types: SmallVec<[Type; 4]> = operands.iter().map(|&operand| self.function.ty(operand)).collect();
        if IGNORED.iter().any(|stem| is(name, stem)) {
            return Some(self.zero(result));
        }
        if TRANSPARENT.iter().any(|stem| is(name, stem)) && types.first() == Some(&result) {
            return Some(self.parts(operands[0]));
        }
        if let Some(parts) = self.unit.target.intrinsic(self, name, result, operands) {
            return Some(parts);
        }
        if is(name, "eh.typeid.for") && result == Type::I32 {
            return Some(smallvec![self.selector_of(*operands.first()?)?]);
        }
        if is(name, "objectsize") && !shape::is_wide(result) {
            return Some(smallvec![self.object_size(result, operands)?]);
        }
        if let Some(reduction) = name.strip_prefix("vector.reduce.") {
            return Some(smallvec![self.reduce(reduction.split('.').next()?, result, operands)?]);
        }
        if name.starts_with("experimental.") || types.iter().chain([&result]).any(|&ty| shape::is_wide(ty)) {
            return None;
        }
        if result == Type::VOID {
            return self.intrinsic_effect(name, operands, &types).map(|()| Parts::new());
        }
        let Some(vector) = self.module.types.as_vector(result) else {
            let is_plain = types.iter().all(|ty| ty.is_scalar());
            let arguments: Parts =
                operands.iter().filter(|_| is_plain).map(|&operand| self.get(operand)).collect();
            return self.scalar_intrinsic(name, result, types.get(..arguments.len())?, &arguments);
        };
        let fits = |&ty: &Type| {
            ty.is_scalar()
                || ty.is_vector() && self.module.types.member_count(ty) == Some(vector.lanes.into())
        };
        types.iter().all(fits).then_some(())?;
        let types: SmallVec<[Type; 4]> = types.iter().map(|&ty| self.module.types.lane(ty)).collect();
        self.try_lane_by_lane(result, operands, |this, lanes| {
            Some(this.scalar_intrinsic(name, vector.element, &types, lanes)?[0])
        })
    }

    /// The optimiser answers these queries, so one is left only if it has not run. A constant bound then has to do.
    fn object_size(&mut self, result: Type, operands: &[Value]) -> Option<ir::Value> {
        let (function, width) = (self.function, result.int_width()?);
        let &[pointer, wants_least, is_null_unknown, ..] = operands else { return None };
        function.ty(pointer).is_pointer().then_some(())?;
        let null = if function.as_u64(is_null_unknown)? == 0 { NullSize::Zero } else { NullSize::Unknown };
        let (bound, unknown) = if function.as_u64(wants_least)? == 0 {
            (SizeBound::Upper, low_bits(width))
        } else {
            (SizeBound::Lower, 0)
        };
        let aliases = self.aliases.get_or_insert_with(|| Box::new(Aliases::new(self.module)));
        let size = ObjectSizes { aliases, null }.bound(function, pointer, bound);
        let size = size.map(i128::from).filter(|&size| size & low_bits(width) == size);
        Some(self.int(shape::integer(width), size.unwrap_or(unknown)))
    }

    fn intrinsic_effect(&mut self, name: &str, operands: &[Value], types: &[Type]) -> Option<()> {
        const POINTER: Type = Type::POINTER;
        match (name.split('.').next()?, operands, types) {
            ("trap" | "ubsantrap", ..) => {
                let always = self.int(types::I8, 1);
                self.ins().trapnz(always, TrapCode::unwrap_user(1));
            }
            ("debugtrap", ..) => _ = self.ins().debugtrap(),
            ("va_start", &[list], [POINTER]) => {
                let list = self.place(list);
                let first = self.frame.first_arguments?;
                self.unit.target.copy_argument_list(self, list, first);
            }
            ("va_copy", &[destination, source], [POINTER, POINTER]) => {
                let [destination, source] = [destination, source].map(|list| self.place(list));
                self.unit.target.copy_argument_list(self, destination, source);
            }
            (_, &[to, from, length, _], &[POINTER, POINTER, size, Type::BOOL])
                if is(name, "memcpy.inline") && size.is_int() =>
            {
                self.copy_in_place_of_call(to, from, length);
            }
            (_, &[to, byte, length, _], &[POINTER, Type::I8, size, Type::BOOL])
                if is(name, "memset.inline") && size.is_int() =>
            {
                self.fill_in_place_of_call(to, byte, length);
            }
            // These are the volatile forms. No access here is ever dropped or merged, so they need nothing special.
            ("memcpy" | "memmove", &[to, from, length, _], &[POINTER, POINTER, size, Type::BOOL])
                if size.is_int() =>
            {
                self.copy(to, from, length, Overlap::Allowed);
            }
            ("memset", &[to, byte, length, _], &[POINTER, Type::I8, size, Type::BOOL]) if size.is_int() => {
                self.fill(to, byte, length);
            }
            _ => return None,
        }
        Some(())
    }

    fn scalar_intrinsic(
        &mut self,
        name: &str,
        result: Type,
        types: &[Type],
        arguments: &[ir::Value],
    ) -> Option<Parts> {
        let stem = name.split('.').next()?;
        if let Some(kind) = types.first()?.float_kind() {
            return self.intrinsic_on_float(name, kind, result, types, arguments);
        }
        Some(smallvec![match (stem, result, types) {
            ("ptrmask", Type::POINTER, [Type::POINTER, Type::I64]) =>
                self.ins().band(arguments[0], arguments[1]),
            ("load", Type::POINTER, &[Type::POINTER, offset])
                if is(name, "load.relative") && offset.is_int() =>
            {
                let offset = self.extend(types::I64, arguments[1], self.width(offset), Signedness::Signed);
                let entry = self.ins().iadd(arguments[0], offset);
                let distance = self.ins().sload32(TRUSTED, entry, 0);
                self.ins().iadd(arguments[0], distance)
            }
            ("frameaddress", Type::POINTER, _) if self.known(arguments[0]) == Some(0) => {
                self.ins().get_frame_pointer(types::I64)
            }
            ("returnaddress", Type::POINTER, _) if self.known(arguments[0]) == Some(0) => {
                self.ins().get_return_address(types::I64)
            }
            _ => return None,
        }])
    }

    /// An intrinsic whose first argument is of the format `kind`.
    fn intrinsic_on_float(
        &mut self,
        name: &str,
        kind: FloatKind,
        result: Type,
        types: &[Type],
        arguments: &[ir::Value],
    ) -> Option<Parts> {
        let (stem, ty, first) = (name.split('.').next()?, types[0], arguments[0]);
        let is_uniform = types.iter().all(|&other| other == result);
        let typed: SmallVec<[_; 2]> = types.iter().copied().zip(arguments.iter().copied()).collect();
        let in_library = (kind != FloatKind::Half).then(|| format!("{stem}{}", suffix(kind)));
        Some(smallvec![match (stem, &typed[1..]) {
            _ if is_uniform && MATHEMATICS.contains(&stem) => self.call_mathematics(stem, kind, arguments),
            (_, &[(_, second)]) if is_uniform && let Some(extreme) = Extreme::called(stem) => {
                self.extreme(extreme, kind, first, second)
            }
            ("canonicalize", []) if is_uniform => {
                let one = self.int(types::I8, 1);
                let one = self.cast(CastOp::UiToFp, Flags::empty(), ty, Type::I8, one);
                self.float_binary(midge_ir::BinaryOp::FMul, kind, first, one)
            }
            ("is", &[(Type::I32, classes)]) if is(name, "is.fpclass") && result == Type::BOOL => {
                self.is_in_class(kind, first, self.known(classes)?)
            }
            ("fptosi" | "fptoui", []) if result.is_int() && is_native(kind) => {
                let signedness = if stem == "fptosi" { Signedness::Signed } else { Signedness::Unsigned };
                self.saturate_to_integer(self.width(result), kind, signedness, first)
            }
            ("lround" | "llround" | "lrint" | "llrint", []) if matches!(result, Type::I32 | Type::I64) => {
                self.call_library(&in_library?, result, &typed)[0]
            }
            ("ldexp", [(Type::I32, _)]) if result == ty => self.call_library(&in_library?, result, &typed)[0],
            ("powi", [(Type::I32, _)]) if result == ty && kind != FloatKind::Half => {
                self.call_library(&format!("__powi{}2", super::float::mode(kind)), result, &typed)[0]
            }
            ("frexp" | "modf", []) => {
                let second = if stem == "frexp" { Type::I32 } else { ty };
                (result == self.module.types.tuple(&[ty, second])).then_some(())?;
                let slot = self.slot_for(second);
                let arguments = [typed[0], (Type::POINTER, self.address_of(slot))];
                let returned = self.call_library(&in_library?, ty, &arguments)[0];
                return Some(smallvec![returned, self.load(TRUSTED, second, slot)[0]]);
            }
            _ => return None,
        }])
    }

    fn saturate_to_integer(
        &mut self,
        width: u32,
        kind: FloatKind,
        signedness: Signedness,
        value: ir::Value,
    ) -> ir::Value {
        let (held, value) = (shape::integer(width), self.convert_float(FloatKind::Double, kind, value));
        let magnitude = width - u32::from(signedness == Signedness::Signed);
        let (beyond, greatest) =
            (2f64.powi(magnitude as i32), u128::MAX.unbounded_shr(128 - magnitude) as i128);
        let (floor, least) = if magnitude < width { (-beyond, !greatest) } else { (0.0, 0) };
        let mut result = self.float_to_integer(width, FloatKind::Double, signedness, value);
        for (predicate, bound, limit) in [
            (FloatPredicate::Oge, beyond, greatest),
            (FloatPredicate::Ole, floor, least),
            (FloatPredicate::Uno, 0.0, 0),
        ] {
            let (bound, limit) = (self.number(types::F64, bound.to_bits().into()), self.int(held, limit));
            let is_past = self.float_compare(predicate, FloatKind::Double, value, bound);
            result = self.ins().select(is_past, limit, result);
        }
        self.clean(result, width)
    }
}
