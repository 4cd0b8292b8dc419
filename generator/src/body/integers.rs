//! Operations on integers and on vectors of them.

use super::expressions::{NO_WRAP, doubt};
use super::*;

impl Body<'_, '_, '_> {
    pub(super) fn integer_expression(&mut self, ty: Type, trust: Trust) -> Value {
        match self.below(20) {
            0..3 if ty.is_int() => self.conversion(ty, trust),
            3..6 if ty != BOOL && self.module.has(Features::INTRINSICS) => self.integer_intrinsic(ty, trust),
            6..9 => self.shift(ty, trust),
            9 | 10 if ty.width() > 1 => self.division(ty, trust),
            _ => {
                let (op, flags) = self.pick(&[
                    ("add", NO_WRAP),
                    ("add", NO_WRAP),
                    ("sub", NO_WRAP),
                    ("mul", NO_WRAP),
                    ("and", &[]),
                    ("or", &[" disjoint"]),
                    ("xor", &[]),
                ]);
                let mut operands = [self.operand(ty, trust), self.operand_or_constant(ty, trust)];
                operands.rotate_left(usize::from(self.percent(20)));
                if !flags.is_empty() && self.module.wants(Features::FLAGS, 25) {
                    // Whichever of two twins stays must keep only the flags that both have.
                    let flags = self.pick(flags);
                    let twin = self.flagged(op, flags, &operands[0], &operands[1]);
                    self.observe(&twin);
                }
                let flags = self.flags(trust, flags);
                self.flagged(op, flags, &operands[0], &operands[1])
            }
        }
    }

    /// An operation that cannot make poison of these operands.
    pub(super) fn binary(&mut self, op: &str, lhs: &Value, rhs: &Value) -> Value {
        self.flagged(op, "", lhs, rhs)
    }

    pub(super) fn flagged(&mut self, op: &str, flags: &str, lhs: &Value, rhs: &Value) -> Value {
        let trust = lhs.trust.max(rhs.trust).max(doubt(flags));
        let result = define!(self, lhs.ty, trust, "{op}{flags} {lhs:#}, {rhs}");
        self.relate(&result, if self.names.is_multiple_of(2) { lhs } else { rhs });
        result
    }

    pub(super) fn compare(&mut self, predicate: &str, lhs: &Value, rhs: &Value) -> Value {
        self.relate(lhs, rhs);
        define!(self, BOOL, lhs.trust.max(rhs.trust), "icmp {predicate} {lhs:#}, {rhs}")
    }

    /// `value`, truncated or extended either way.
    pub(super) fn resize(&mut self, value: &Value, ty: Type) -> Value {
        let extension = self.pick(&["zext", "sext"]);
        self.cast(extension, value, ty, Trust::Defined)
    }

    /// `value`, truncated or with the given `extension`, and with flags if `trust` allows.
    pub(super) fn cast(&mut self, extension: &str, value: &Value, ty: Type, trust: Trust) -> Value {
        let (op, flags) = match value.ty.width().cmp(&ty.width()) {
            std::cmp::Ordering::Equal => return value.clone(),
            std::cmp::Ordering::Greater => ("trunc", self.flags(trust, NO_WRAP)),
            std::cmp::Ordering::Less if extension == "zext" => (extension, self.flags(trust, &[" nneg"])),
            std::cmp::Ordering::Less => (extension, ""),
        };
        define!(self, ty, value.trust.max(doubt(flags)), "{op}{flags} {value:#} to {ty}")
    }

    fn conversion(&mut self, ty: Type, trust: Trust) -> Value {
        let source = self.module.type_where(|other| other != ty && (other.is_int() || other.is_float()));
        let value = self.operand(source, trust);
        if source.is_int() {
            let extension = self.pick(&["zext", "sext"]);
            self.cast(extension, &value, ty, trust)
        } else if trust == Trust::Doubtful {
            let op = self.pick(&["fptosi", "fptoui"]);
            define!(self, ty, trust, "{op} {value:#} to {ty}")
        } else {
            let bits = Type::Int(source.width());
            let bits = define!(self, bits, trust, "bitcast {value:#} to {bits}");
            self.resize(&bits, ty)
        }
    }

    fn shift(&mut self, ty: Type, trust: Trust) -> Value {
        let width = ty.width();
        let amount = match self.below(10) {
            0 if trust == Trust::Doubtful => Value { trust, ..self.operand_or_constant(ty, trust) },
            1 | 2 => self.bounded(ty, width as usize - 1),
            _ => Value::int(ty, self.number(width).rem_euclid(width.into())),
        };
        let value = if amount.text.starts_with('%') {
            self.operand_or_constant(ty, trust)
        } else {
            self.operand(ty, trust)
        };
        let (op, flags) = self.pick(&[("shl", NO_WRAP), ("lshr", &[" exact"]), ("ashr", &[" exact"])]);
        let flags = self.flags(trust, flags);
        self.flagged(op, flags, &value, &amount)
    }

    /// A division whose divisor is not zero, nor -1 if it is signed.
    fn division(&mut self, ty: Type, trust: Trust) -> Value {
        let op = self.pick(&["udiv", "sdiv", "urem", "srem"]);
        let divisor = if self.percent(75) {
            let number = self.number(ty.width());
            let unsafe_divisors =
                [Value::int(ty, 0), Value::int(ty, if op.starts_with('s') { -1 } else { 0 })];
            Value::int(ty, if unsafe_divisors.contains(&Value::int(ty, number)) { 1 } else { number })
        } else {
            let value = self.operand(ty, Trust::Defined);
            let one = Value::int(ty, 1);
            let value = if op.starts_with('s') { self.binary("lshr", &value, &one) } else { value };
            self.binary("or", &value, &one)
        };
        // A doubtful dividend might be the least integer.
        let dividend = self.operand(ty, if op.starts_with('s') { Trust::Defined } else { trust });
        let flags = self.flags(trust, if op.ends_with("div") { &[" exact"] } else { &[] });
        self.flagged(op, flags, &dividend, &divisor)
    }

    fn integer_intrinsic(&mut self, ty: Type, trust: Trust) -> Value {
        let (a, b) = (self.operand(ty, trust), self.operand_or_constant(ty, trust));
        let known = a.trust.max(b.trust);
        let (sign, suffix) = (self.pick(&["s", "u"]), ty.suffix());
        match self.below(10) {
            0 => {
                let edge_is_poison = self.flags(trust, &["true"]);
                let edge = Value {
                    trust: doubt(edge_is_poison),
                    ..Value::int(BOOL, edge_is_poison.len().min(1) as i128)
                };
                let name = self.pick(&["abs", "ctlz", "cttz"]);
                self.intrinsic(name, &[a, edge])
            }
            1 => {
                let names = ["ctpop", "bitreverse", "bswap"];
                let name = self.pick(&names[..2 + usize::from(ty.width().is_multiple_of(16))]);
                self.intrinsic(name, &[a])
            }
            2 => {
                let (name, amount) = (self.pick(&["fshl", "fshr"]), self.operand_or_constant(ty, trust));
                self.intrinsic(name, &[a, b, amount])
            }
            3 => {
                let op = self.pick(&["add", "sub"]);
                self.intrinsic(&format!("{sign}{op}.sat"), &[a, b])
            }
            4 | 5 if ty.is_int() => {
                let (op, pair) = (self.pick(&["add", "sub", "mul"]), format!("{{ {ty}, i1 }}"));
                let call =
                    self.intrinsic_call(&pair, format_args!("{sign}{op}.with.overflow.{suffix}"), &[a, b]);
                let both = self.temporary(ty, known, format_args!("{call}"));
                define!(self, BOOL, known, "extractvalue {pair} {both}, 1");
                define!(self, ty, known, "extractvalue {pair} {both}, 0")
            }
            6 if ty.width() > 1 => {
                let call = self.intrinsic_call(ty, format_args!("{sign}cmp.{suffix}.{suffix}"), &[a, b]);
                define!(self, ty, known, "{call}")
            }
            _ => {
                let name = self.pick(&["min", "max"]);
                let result = self.intrinsic(&format!("{sign}{name}"), &[a.clone(), b]);
                self.relate(&result, &a);
                result
            }
        }
    }
}
