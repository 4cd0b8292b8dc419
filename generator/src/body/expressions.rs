//! Pure operations of every type. Those on integers are in [`super::integers`].

use super::*;

const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une", "true",
];

pub(super) const PREDICATES: &[&str] = &["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

/// The flags of an operation that may wrap.
pub(super) const NO_WRAP: &[&str] = &[" nsw", " nsw", " nuw", " nuw nsw"];

impl Body<'_, '_, '_> {
    /// A chain of operations, whose result is usually observed.
    pub(super) fn compute(&mut self) {
        let mut ty = self.module.any_type();
        let trust = self.module.trust_for(ty);
        for _ in 0..self.below(4) {
            self.expression(ty, trust);
            if self.percent(25) {
                ty = self.module.any_type();
            }
        }
        let value = self.expression(ty, trust);
        if self.percent(75) {
            self.observe(&value);
        }
    }

    /// A new operation whose result is at least as trustworthy as `trust`.
    pub(super) fn expression(&mut self, ty: Type, trust: Trust) -> Value {
        let trust = if ty == Type::Pointer { Trust::Defined } else { trust };
        if self.percent(12) {
            let condition = self.operand(if ty.is_int() { BOOL } else { ty.compared() }, trust);
            let arms = [(); 2].map(|()| self.operand_or_constant(ty, trust));
            return self.select(&condition, &arms[0], &arms[1]);
        }
        if ty != Type::Pointer && self.module.wants(Features::UNDEFINED, 4) {
            // Which value a freeze picks is open, so the result is no fitter to decide a branch.
            let value = self.operand(ty, trust);
            return define!(self, ty, value.trust, "freeze {value:#}");
        }
        match ty {
            BOOL if self.percent(65) => {
                let compared = self.module.type_where(|ty| ty.members().is_empty());
                self.comparison(compared, trust)
            }
            Type::Vector(..) if self.percent(50) => self.rearrange(ty, trust),
            Type::Int(_) | Type::Vector(..) => self.integer_expression(ty, trust),
            Type::Float | Type::Double => self.float_expression(ty, trust),
            Type::Pointer => self.pointer(),
            Type::Array(..) | Type::Struct(_) => {
                let whole = self.operand_or_constant(ty, trust);
                let whole = self.insert_member(&whole, trust);
                self.extract_member(&whole);
                whole
            }
        }
    }

    pub(super) fn select(&mut self, condition: &Value, if_true: &Value, if_false: &Value) -> Value {
        let trust = condition.trust.max(if_true.trust).max(if_false.trust);
        define!(self, if_true.ty, trust, "select {condition:#}, {if_true:#}, {if_false:#}")
    }

    /// A comparison of two values of type `ty`.
    pub(super) fn comparison(&mut self, ty: Type, trust: Trust) -> Value {
        let (lhs, rhs) = (self.operand(ty, trust), self.operand_or_constant(ty, trust));
        let known = lhs.trust.max(rhs.trust);
        if ty.is_float() {
            let predicate = self.pick(FLOAT_PREDICATES);
            define!(self, BOOL, known, "fcmp {predicate} {lhs:#}, {rhs}")
        } else if ty == Type::Pointer {
            // The order of two objects is not defined.
            let (predicate, rhs) =
                (self.pick(&PREDICATES[..2]), self.pick(&[&*rhs.text, &*rhs.text, "null"]));
            define!(self, BOOL, known, "icmp {predicate} {lhs:#}, {rhs}")
        } else {
            let (predicate, flag) = (self.pick(PREDICATES), self.flags(trust, &[" samesign"]));
            self.relate(&lhs, &rhs);
            define!(self, ty.compared(), known.max(doubt(flag)), "icmp{flag} {predicate} {lhs:#}, {rhs}")
        }
    }

    /// One of `options`, or none.
    pub(super) fn flags(&mut self, trust: Trust, options: &[&'static str]) -> &'static str {
        let wanted =
            trust == Trust::Doubtful && !options.is_empty() && self.module.wants(Features::FLAGS, 55);
        if wanted { self.pick(options) } else { "" }
    }

    /// A call of a pure intrinsic whose arguments and result have one type.
    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[Value]) -> Value {
        let ty = arguments[0].ty;
        let call = self.intrinsic_call(ty, format_args!("{name}.{}", ty.suffix()), arguments);
        let trust = arguments.iter().map(|value| value.trust).fold(Trust::Defined, Trust::max);
        define!(self, ty, trust, "{call}")
    }

    /// Declares an intrinsic, and returns the text of a call to it.
    pub(super) fn intrinsic_call(
        &mut self,
        result: impl Display,
        name: impl Display,
        arguments: &[Value],
    ) -> String {
        self.declare(format!("{result} @llvm.{name}({})", list(arguments.iter().map(|value| value.ty))));
        format!("call {result} @llvm.{name}({})", list(arguments.iter().map(|value| format!("{value:#}"))))
    }

    fn float_expression(&mut self, ty: Type, trust: Trust) -> Value {
        let (lhs, rhs) = (self.operand(ty, trust), self.operand_or_constant(ty, trust));
        let flags = self.flags(trust, &[" nnan", " ninf", " nnan ninf"]);
        let known = lhs.trust.max(doubt(flags));
        match self.below(10) {
            0 => define!(self, ty, known, "fneg{flags} {lhs:#}"),
            1 if self.module.has(Features::INTRINSICS) => self.intrinsic("fabs", &[lhs]),
            2 if self.module.has(Features::INTRINSICS) => self.intrinsic("copysign", &[lhs, rhs]),
            3 => {
                let source = self.operand(Type::Int(ty.width()), trust);
                define!(self, ty, source.trust, "bitcast {source:#} to {ty}")
            }
            4 => {
                let (other, there, back) = match ty {
                    Type::Float => (Type::Double, "fpext", "fptrunc"),
                    _ => (Type::Float, "fptrunc", "fpext"),
                };
                let converted = define!(self, other, Trust::Doubtful, "{there} {lhs:#} to {other}");
                self.tame(format_args!("{back} {converted:#} to {ty}"), ty, trust)
            }
            5 => {
                let source = self.module.int_type();
                let (source, op) = (self.operand(source, trust), self.pick(&["sitofp", "uitofp"]));
                define!(self, ty, source.trust, "{op} {source:#} to {ty}")
            }
            _ => {
                let op = self.pick(&["fadd", "fsub", "fmul", "fdiv"]);
                self.tame(format_args!("{op}{flags} {lhs:#}, {rhs}"), ty, trust)
            }
        }
    }

    /// The result of floating-point arithmetic, with zero for a NaN if its bits must be definite.
    fn tame(&mut self, instruction: Arguments, ty: Type, trust: Trust) -> Value {
        let result = self.define(ty, Trust::Doubtful, instruction);
        if trust == Trust::Doubtful {
            return result;
        }
        let ordered = define!(self, BOOL, trust, "fcmp ord {result:#}, 0.0");
        define!(self, ty, trust, "select {ordered:#}, {result:#}, {ty} 0.0")
    }

    fn rearrange(&mut self, ty: Type, trust: Trust) -> Value {
        let (lhs, rhs) = (self.operand(ty, trust), self.operand_or_constant(ty, trust));
        let (count, known) = (ty.members().len(), lhs.trust.max(rhs.trust));
        let result = match self.below(4) {
            0 => {
                let mask = list((0..count).map(|_| format!("i32 {}", self.below(2 * count))));
                define!(self, ty, known, "shufflevector {lhs:#}, {rhs:#}, <{count} x i32> <{mask}>")
            }
            1 => {
                let bits = Type::Int(ty.size() as u32 * 8);
                define!(self, bits, lhs.trust, "bitcast {lhs:#} to {bits}");
                let source = self.operand(bits, trust);
                define!(self, ty, source.trust, "bitcast {source:#} to {ty}")
            }
            2 if ty.lane() != BOOL => {
                let condition = self.comparison(ty, trust);
                self.select(&condition, &lhs, &rhs)
            }
            _ => self.insert_member(&lhs, trust),
        };
        self.extract_member(&result);
        result
    }

    /// A constant index into `whole`, or sometimes a variable one if it is a vector, and the type found there.
    fn member(&mut self, whole: Type) -> (Value, Type) {
        let members = whole.members();
        let at = self.below(members.len());
        let variable = matches!(whole, Type::Vector(..)) && self.percent(25);
        (
            if variable { self.bounded(I32, members.len() - 1) } else { Value::int(I32, at as i128) },
            members[at],
        )
    }

    pub(super) fn insert_member(&mut self, whole: &Value, trust: Trust) -> Value {
        let (index, ty) = self.member(whole.ty);
        let member = self.operand(ty, trust);
        let trust = whole.trust.max(member.trust);
        match whole.ty {
            Type::Vector(..) => {
                define!(self, whole.ty, trust, "insertelement {whole:#}, {member:#}, {index:#}")
            }
            _ => define!(self, whole.ty, trust, "insertvalue {whole:#}, {member:#}, {index}"),
        }
    }

    pub(super) fn extract_member(&mut self, whole: &Value) -> Value {
        let (index, ty) = self.member(whole.ty);
        match whole.ty {
            Type::Vector(..) => define!(self, ty, whole.trust, "extractelement {whole:#}, {index:#}"),
            _ => define!(self, ty, whole.trust, "extractvalue {whole:#}, {index}"),
        }
    }
}

/// The best that can be said of a result that has these flags.
pub(super) fn doubt(flags: &str) -> Trust {
    if flags.is_empty() { Trust::Defined } else { Trust::Doubtful }
}
