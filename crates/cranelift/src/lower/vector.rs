//! Operations on whole vector registers. What has no such form is done [lane by lane](super::lanes).

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use midge_ir::{BinaryOp, CastOp, Flags, FloatPredicate, Intrinsic, Op, Signedness, Type, Value};
use smallvec::smallvec;

use super::shape::{self, Shape};
use super::{Lowering, Parts, float, integer};

impl Lowering<'_> {
    pub(super) fn vector_operation(&mut self, op: &Op, ty: Type, operands: &[Value]) -> Parts {
        match *op {
            Op::ExtractElement { vector, index } => return smallvec![self.extract_element(vector, index)],
            Op::InsertElement { vector, element, index } => {
                return self.insert_element(vector, element, index);
            }
            Op::Shuffle { lhs, rhs, mask } => return self.shuffle(ty, lhs, rhs, mask),
            Op::Intrinsic { intrinsic: Intrinsic::IsConstant, .. } => return self.zero(ty),
            _ => {}
        }
        self.in_registers(op, ty, operands).unwrap_or_else(|| {
            let [lane, from] = [ty, self.function.ty(operands[0])].map(|ty| self.module.types.lane(ty));
            let parts =
                self.try_lane_by_lane(ty, operands, |this, lanes| Some(this.compute(op, lane, from, lanes)));
            parts.expect("every operation has a scalar form")
        })
    }

    fn in_registers(&mut self, op: &Op, ty: Type, operands: &[Value]) -> Option<Parts> {
        let from = self.function.ty(operands[0]);
        let kind = self.module.types.lane(from).float_kind();
        match (*op, self.shape(from)) {
            (_, Shape::Members | Shape::Scalar(_)) => None,
            _ if [from, ty].iter().any(|&ty| self.module.types.lane(ty) == shape::HALF) => None,
            (Op::Cast { op, flags, value }, _) => self.vector_cast(op, flags, ty, value),
            (Op::Select { condition, if_true, if_false, .. }, _) => {
                self.blend(ty, condition, if_true, if_false)
            }
            (
                Op::Binary { op: op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), lhs, rhs, .. },
                Shape::Mask { .. },
            ) => {
                let lhs = self.parts(lhs);
                let rhs = self.mask(rhs, self.type_of(lhs[0]).lane_bits());
                lhs.into_iter().zip(rhs).map(|(lhs, rhs)| self.register_binary(op, lhs, rhs)).collect()
            }
            (_, Shape::Mask { .. }) => None,
            (Op::Binary { op: BinaryOp::FRem, .. }, _) => None,
            (Op::Binary { op, .. }, _) if let Some(kind) = kind => self
                .register_by_register(operands, |this, it| Some(this.float_binary(op, kind, it[0], it[1]))),
            (Op::Binary { op, flags, lhs, rhs }, _) => self.integer_vectors(op, flags, lhs, rhs),
            (Op::Negate { .. }, _) => {
                self.register_by_register(operands, |this, it| Some(this.ins().fneg(it[0])))
            }
            (Op::Compare { predicate, .. }, _) => self.register_by_register(operands, |this, it| {
                Some(this.ins().icmp(integer::condition_of(predicate), it[0], it[1]))
            }),
            (Op::FloatCompare { predicate, .. }, _) => self.register_by_register(operands, |this, it| {
                this.compare_float_registers(predicate, it[0], it[1])
            }),
            (Op::Intrinsic { intrinsic: Intrinsic::Round | Intrinsic::CopySign, .. }, _) => None,
            (Op::Intrinsic { intrinsic, .. }, _) => {
                self.register_by_register(operands, |this, it| match kind {
                    Some(kind) => Some(this.float_intrinsic(intrinsic, kind, it)),
                    None => this.register_intrinsic(intrinsic, it),
                })
            }
            _ => None,
        }
    }

    fn register_by_register(
        &mut self,
        operands: &[Value],
        mut compute: impl FnMut(&mut Self, &[ir::Value]) -> Option<ir::Value>,
    ) -> Option<Parts> {
        let operands: Vec<_> = operands.iter().map(|&operand| self.parts(operand)).collect();
        let arguments =
            (0..operands[0].len()).map(|index| operands.iter().map(|parts| parts[index]).collect::<Parts>());
        arguments.map(|arguments| compute(self, &arguments)).collect()
    }

    fn integer_vectors(&mut self, op: BinaryOp, flags: Flags, lhs: Value, rhs: Value) -> Option<Parts> {
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr);
        if !is_shift && !op.is_division() {
            return self.register_by_register(&[lhs, rhs], |this, it| this.register_binary(op, it[0], it[1]));
        }
        let amount = self.common_lane(rhs)?;
        let width = self.type_of(amount).bits();
        let divisor =
            self.known(amount).filter(|&divisor| divisor != 0 && (width < 64 || divisor.is_power_of_two()));
        self.register_by_register(&[lhs], |this, it| {
            Some(match op {
                BinaryOp::Shl => this.ins().ishl(it[0], amount),
                BinaryOp::LShr => this.ins().ushr(it[0], amount),
                BinaryOp::AShr => this.ins().sshr(it[0], amount),
                _ => this.divide_by_constant(op, flags, it[0], divisor?),
            })
        })
    }

    /// An operation on integer lanes that is neither a shift nor a division.
    pub(super) fn register_binary(
        &mut self,
        op: BinaryOp,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> Option<ir::Value> {
        Some(match op {
            BinaryOp::Add => self.ins().iadd(lhs, rhs),
            BinaryOp::Sub => self.ins().isub(lhs, rhs),
            BinaryOp::And => self.ins().band(lhs, rhs),
            BinaryOp::Or => self.ins().bor(lhs, rhs),
            BinaryOp::Xor => self.ins().bxor(lhs, rhs),
            BinaryOp::Mul => self.multiply_registers(lhs, rhs),
            _ => return None,
        })
    }

    pub(super) fn multiply_registers(&mut self, lhs: ir::Value, rhs: ir::Value) -> ir::Value {
        if self.type_of(lhs) != types::I8X16 {
            return self.ins().imul(lhs, rhs);
        }
        let products = self.whole_products(lhs, rhs, Signedness::Unsigned);
        self.resize_lanes(products, 16, 8, Signedness::Unsigned)[0]
    }

    /// The products of two registers' lanes, in lanes of twice the width.
    pub(crate) fn whole_products(&mut self, lhs: ir::Value, rhs: ir::Value, signedness: Signedness) -> Parts {
        let (lanes, width) = (self.type_of(lhs).lane_count(), 2 * self.type_of(lhs).lane_bits());
        let [lhs, rhs] = [lhs, rhs].map(|part| self.resize_lanes(smallvec![part], lanes, width, signedness));
        lhs.into_iter().zip(rhs).map(|(lhs, rhs)| self.ins().imul(lhs, rhs)).collect()
    }

    pub(crate) fn register_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        operands: &[ir::Value],
    ) -> Option<ir::Value> {
        let (first, last) = (operands[0], operands[operands.len() - 1]);
        Some(match (intrinsic, self.type_of(first).lane_bits()) {
            (Intrinsic::SMin, _) => self.ins().smin(first, last),
            (Intrinsic::SMax, _) => self.ins().smax(first, last),
            (Intrinsic::UMin, _) => self.ins().umin(first, last),
            (Intrinsic::UMax, _) => self.ins().umax(first, last),
            (Intrinsic::Abs, _) => self.ins().iabs(first),
            (Intrinsic::SAddSaturating, ..=16) => self.ins().sadd_sat(first, last),
            (Intrinsic::UAddSaturating, ..=16) => self.ins().uadd_sat(first, last),
            (Intrinsic::SSubSaturating, ..=16) => self.ins().ssub_sat(first, last),
            (Intrinsic::USubSaturating, ..=16) => self.ins().usub_sat(first, last),
            (Intrinsic::USubSaturating, _) => {
                let greater = self.ins().umax(first, last);
                self.ins().isub(greater, last)
            }
            _ => return None,
        })
    }

    fn compare_float_registers(
        &mut self,
        predicate: FloatPredicate,
        lhs: ir::Value,
        rhs: ir::Value,
    ) -> Option<ir::Value> {
        let halves = match float::condition_of(predicate)? {
            FloatCC::OrderedNotEqual => [FloatCC::LessThan, FloatCC::GreaterThan],
            FloatCC::UnorderedOrEqual => [FloatCC::Unordered, FloatCC::Equal],
            condition => return Some(self.ins().fcmp(condition, lhs, rhs)),
        };
        let [first, second] = halves.map(|condition| self.ins().fcmp(condition, lhs, rhs));
        Some(self.ins().bor(first, second))
    }

    /// The registers of a vector of `i1`, with lanes of this width.
    pub(super) fn mask(&mut self, value: Value, width: u32) -> Parts {
        let (lanes, parts) = (self.lane_count(self.function.ty(value)), self.parts(value));
        self.resize_lanes(parts, lanes, width, Signedness::Signed)
    }

    fn blend(&mut self, ty: Type, condition: Value, if_true: Value, if_false: Value) -> Option<Parts> {
        let if_true = (self.shape(ty) != Shape::Members).then(|| self.parts(if_true))?;
        let register = self.type_of(if_true[0]);
        let is_mask = matches!(self.shape(ty), Shape::Mask { .. });
        let if_false = if is_mask { self.mask(if_false, register.lane_bits()) } else { self.parts(if_false) };
        let masks = self.mask(condition, register.lane_bits());
        let blended = masks.into_iter().zip(if_true).zip(if_false).map(|((mask, yes), no)| {
            let mask = self.reinterpret(register, mask);
            self.ins().bitselect(mask, yes, no)
        });
        Some(blended.collect())
    }

    /// Extends or truncates the integer lanes of a vector to `width` bits, by doubling or halving them in turn.
    pub(super) fn resize_lanes(
        &mut self,
        mut parts: Parts,
        lanes: u32,
        width: u32,
        signedness: Signedness,
    ) -> Parts {
        while self.type_of(parts[0]).lane_bits() < width {
            let halves = parts.iter().flat_map(|&part| match signedness {
                Signedness::Signed => [self.ins().swiden_low(part), self.ins().swiden_high(part)],
                Signedness::Unsigned => [self.ins().uwiden_low(part), self.ins().uwiden_high(part)],
            });
            parts = halves.collect();
            parts.truncate(shape::registers_for(self.type_of(parts[0]), lanes));
        }
        while self.type_of(parts[0]).lane_bits() > width {
            parts =
                parts.chunks(2).map(|pair| self.narrow(pair[0], pair[pair.len() - 1], signedness)).collect();
        }
        parts
    }

    /// The low halves of the lanes of `low` and `high`. If they are `Signed`, each lane fits its half as such.
    fn narrow(&mut self, low: ir::Value, high: ir::Value, signedness: Signedness) -> ir::Value {
        let register = self.type_of(low);
        if register == types::I64X2 {
            let [low, high] = [low, high].map(|part| self.reinterpret(types::I32X4, part));
            return self.pick_lanes([low, high], &[0, 2, 4, 6]);
        }
        if signedness == Signedness::Signed {
            return self.ins().snarrow(low, high);
        }
        let half = self.int(register, integer::low_bits(register.lane_bits() / 2));
        let [low, high] = [low, high].map(|part| self.ins().band(part, half));
        self.ins().unarrow(low, high)
    }

    fn vector_cast(&mut self, op: CastOp, flags: Flags, ty: Type, value: Value) -> Option<Parts> {
        let (from, lanes) = (self.function.ty(value), self.lane_count(ty));
        let [to_width, from_width] = [ty, from].map(|ty| self.width(self.module.types.lane(ty)));
        let is_signed_source = op == CastOp::SiToFp || flags.contains(Flags::NON_NEGATIVE);
        let signedness =
            if op == CastOp::SExt || is_signed_source { Signedness::Signed } else { Signedness::Unsigned };
        let (Shape::Packed { register, .. }, parts) = (self.shape(ty), self.parts(value)) else {
            return None;
        };
        Some(match (op, from_width, to_width) {
            (CastOp::SExt, 1, _) => self.mask(value, to_width),
            (CastOp::ZExt, 1, _) => {
                self.mask(value, to_width).into_iter().map(|mask| self.ins().ineg(mask)).collect()
            }
            (_, 1, _) => return None,
            (CastOp::SiToFp | CastOp::UiToFp, ..=32, _)
                if signedness == Signedness::Signed || from_width < 32 =>
            {
                let words = self.resize_lanes(parts, lanes, 32, signedness);
                let words = if to_width == 32 {
                    words
                } else {
                    self.halves(&words, lanes, |this, it| this.ins().swiden_low(it))
                };
                words.into_iter().map(|words| self.ins().fcvt_from_sint(register, words)).collect()
            }
            (CastOp::FpToSi, 32, ..=32) | (CastOp::FpToUi, 32, ..=16) => {
                let words =
                    parts.into_iter().map(|part| self.ins().fcvt_to_sint_sat(types::I32X4, part)).collect();
                self.resize_lanes(words, lanes, to_width, Signedness::Unsigned)
            }
            (CastOp::FpExt, ..) => self.halves(&parts, lanes, |this, it| this.ins().fvpromote_low(it)),
            (CastOp::FpTrunc, ..) => {
                let halves: Parts = parts.into_iter().map(|part| self.ins().fvdemote(part)).collect();
                halves
                    .chunks(2)
                    .map(|pair| self.pick_lanes([pair[0], pair[pair.len() - 1]], &[0, 1, 4, 5]))
                    .collect()
            }
            (CastOp::SiToFp | CastOp::UiToFp | CastOp::FpToSi | CastOp::FpToUi, ..) => return None,
            _ => self.resize_lanes(parts, lanes, to_width, signedness),
        })
    }

    /// What `widen` makes of each pair of 32-bit lanes, when it is given them at the low end of a register.
    fn halves(
        &mut self,
        parts: &[ir::Value],
        lanes: u32,
        widen: fn(&mut Self, ir::Value) -> ir::Value,
    ) -> Parts {
        let pairs = (0..lanes.div_ceil(2) as usize).map(|pair| {
            let part = parts[pair / 2];
            let low = if pair % 2 == 0 { part } else { self.pick_lanes([part; 2], &[2, 3, 2, 3]) };
            widen(self, low)
        });
        pairs.collect()
    }
}
