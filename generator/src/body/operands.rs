//! Choosing operands. Rules fire on repeated operands and related constants, so both are common.

use super::*;

const FLOATS: &[f64] = &[
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    0.5,
    3.0,
    -7.25,
    255.0,
    16_777_216.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

impl Body<'_, '_, '_> {
    /// A value in scope, or a new one. It is nearly always as trustworthy as asked.
    pub(super) fn operand(&mut self, ty: Type, trust: Trust) -> Value {
        // Real code branches on results of `add nsw`, and optimisers reason from that.
        let risk = ty.is_int() && !self.module.has(Features::UNDEFINED) && self.percent(4);
        let wanted = |value: &Value| value.ty == ty && (value.trust <= trust || risk);
        match self.module.choices.recent(&self.scope.values, wanted).cloned() {
            Some(value) if ty != Type::Pointer || self.percent(60) => {
                Value { trust: value.trust.min(trust), ..value }
            }
            _ => self.introduce(ty, trust),
        }
    }

    pub(super) fn operand_or_constant(&mut self, ty: Type, trust: Trust) -> Value {
        if self.percent(35) { self.constant(ty, trust) } else { self.operand(ty, trust) }
    }

    /// A value of a type that the scope lacks, made from an integer.
    fn introduce(&mut self, ty: Type, trust: Trust) -> Value {
        let mut params = self.params.iter().skip(usize::from(self.module.has(Features::RECURSION)));
        let source = params.find(|param| param.ty.is_int()).expect("each function takes an integer").clone();
        match ty {
            BOOL => self.comparison(source.ty, trust),
            Type::Int(_) => self.resize(&source, ty),
            Type::Float | Type::Double => define!(self, ty, source.trust, "sitofp {source:#} to {ty}"),
            Type::Pointer => self.pointer(),
            _ => {
                let whole = self.constant(ty, trust);
                self.insert_member(&whole, trust)
            }
        }
    }

    pub(super) fn constant(&mut self, ty: Type, trust: Trust) -> Value {
        if trust == Trust::Doubtful && self.module.wants(Features::UNDEFINED, 8) {
            return Value::new(ty, trust, self.pick(&["undef", "poison"]));
        }
        let brackets = match ty {
            Type::Int(width) => return Value::int(ty, self.number(width)),
            Type::Float | Type::Double => {
                return Value::new(
                    ty,
                    Trust::Defined,
                    format_args!("0x{:016X}", self.pick(FLOATS).to_bits()),
                );
            }
            Type::Pointer => return Value::new(ty, Trust::Defined, self.pick(&["@shared", "@own"])),
            _ if self.percent(20) => return Value::new(ty, Trust::Defined, "zeroinitializer"),
            Type::Vector(..) if self.percent(60) => return Value::int(ty, self.number(ty.width())),
            Type::Vector(..) => ["<", ">"],
            Type::Array(..) => ["[", "]"],
            Type::Struct(_) => ["{ ", " }"],
        };
        let members: Vec<_> = ty.members().into_iter().map(|member| self.constant(member, trust)).collect();
        let trust = members.iter().map(|member| member.trust).fold(Trust::Defined, Trust::max);
        let members = list(members.iter().map(|member| format!("{member:#}")));
        Value::new(ty, trust, format_args!("{}{members}{}", brackets[0], brackets[1]))
    }

    /// A number that is small, at an edge of `width` bits, or akin to an earlier one.
    pub(super) fn number(&mut self, width: u32) -> i128 {
        let Module { choices, numbers, .. } = &mut *self.module;
        let earlier = choices.recent(numbers, |_| true).copied().unwrap_or(0);
        let power = 1i128 << choices.below(width as usize);
        let number = match choices.below(12) {
            0..3 => choices.between(-1, 2),
            3 | 4 => choices.between(-4, 9),
            5 => (1i128 << (width - 1)).wrapping_add(choices.between(-2, 1)),
            6 => choices.pick(&[power, power.wrapping_sub(1), power.wrapping_neg()]),
            7 => earlier,
            8 => earlier.wrapping_add(choices.pick(&[-1, 1])),
            9 => choices.pick(&[!earlier, earlier.wrapping_neg(), earlier << 1]),
            10 => choices.pick(&[
                1 << (earlier & 63),
                -1 << (earlier & 63),
                i128::from(width).wrapping_sub(earlier),
            ]),
            _ => choices.bits() >> choices.pick(&[0, 120]),
        };
        numbers.push(number);
        number
    }

    /// A defined integer from 0 to `most`.
    pub(super) fn bounded(&mut self, ty: Type, most: usize) -> Value {
        let most = (most as i128).min((1 << (ty.width() - 1).min(32)) - 1);
        let (value, limit) = (self.operand(ty, Trust::Defined), Value::int(ty, most));
        match self.below(3) {
            0 => self.binary("urem", &value, &Value::int(ty, most + 1)),
            1 if self.module.has(Features::INTRINSICS) => self.intrinsic("umin", &[value, limit]),
            _ => self.binary("and", &value, &limit),
        }
    }
}
