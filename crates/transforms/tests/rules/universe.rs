//! The types, values and operators that terms are made of.

use midge_ir::Signedness::Signed;
use midge_ir::*;
use rustc_hash::FxHashMap;

/// Integers up to this width are tried with every value.
const SMALL: u32 = 4;

/// The addresses of the only object, which is what `inbounds` speaks of.
pub const OBJECT: std::ops::RangeInclusive<i128> = 0x1000..=0x1010;

/// An operation at certain types. Operand number *i* of `op` is the value with index *i*.
#[derive(PartialEq, Eq, Hash)]
pub struct Operator {
    pub op: Op,
    pub operands: Vec<Type>,
    pub ty: Type,
    /// Every combination of flags that it can have.
    pub flags: Vec<Flags>,
}

impl Operator {
    /// What the source of the rules calls it, in lower case.
    pub fn name(&self) -> String {
        let name = match self.op {
            Op::Binary { op, .. } => format!("{op:?}"),
            Op::Cast { op, .. } => format!("{op:?}"),
            Op::Intrinsic { intrinsic, .. } => format!("{intrinsic:?}"),
            op => format!("{op:?}"),
        };
        name.split(' ').next().unwrap().to_lowercase()
    }
}

/// The values of one type.
pub struct Domain {
    /// Those that are wholly defined. A pointer is the number of its address.
    pub defined: Vec<Constant>,
    /// Whether `defined` lacks none.
    pub is_complete: bool,
    /// Those that an input can have.
    pub inputs: Vec<Constant>,
    /// Those that can be written as constants.
    pub constants: Vec<Constant>,
}

pub struct Universe {
    pub module: Module,
    pub types: Vec<Type>,
    pub domains: FxHashMap<Type, Domain>,
    pub operators: Vec<Operator>,
}

impl Universe {
    pub fn new() -> Self {
        let module = Module::default();
        let types = &module.types;
        let integers = [1, 2, 3, 4, 16, 64, 128].map(Type::int);
        let others = [Type::POINTER, Type::float(FloatKind::Half), Type::F32];
        let vectors = [1, 2].map(|width| types.vector(Type::int(width), 2));
        let pairs = [1, 2, 3, 4].map(|width| types.tuple(&[Type::int(width), Type::BOOL]));
        let uniform = [types.array(Type::BOOL, 2), types.array(Type::BOOL, 3)];
        // The rules make masks of this type, though no term has it.
        types.vector(Type::I32, 2);
        let all = [&integers[..], &others, &vectors, &pairs, &uniform].concat();
        let mut universe =
            Self { module, types: all.clone(), domains: FxHashMap::default(), operators: Vec::new() };
        for &ty in &all {
            universe.domains.insert(ty, universe.domain(ty));
        }
        for &ty in &all {
            universe.add_operators(ty);
            all.iter().for_each(|&to| universe.add_casts(ty, to));
        }
        universe
    }

    /// The types of the lanes, elements or fields of `ty`.
    pub fn members(&self, ty: Type) -> Vec<Type> {
        let types = &self.module.types;
        (0..types.member_count(ty).unwrap_or(0)).map(|at| types.member(ty, at).unwrap().0).collect()
    }

    fn domain(&self, ty: Type) -> Domain {
        let (defined, mut inputs) = if ty.is_scalar() {
            (scalars(ty), scalars(ty))
        } else {
            let poison = |member| [scalars(member), vec![Constant::poison(member)]].concat();
            (self.combine(ty, scalars), self.combine(ty, poison))
        };
        let is_complete = !ty.is_scalar() || ty.int_width().is_some_and(|width| width <= SMALL);
        inputs.extend(ty.is_scalar().then(|| Constant::poison(ty)));
        inputs.extend(is_complete.then(|| Constant::undef(ty)));
        let constants =
            if ty.is_pointer() { vec![Constant::zero(ty), Constant::poison(ty)] } else { inputs.clone() };
        Domain { defined, is_complete, inputs, constants }
    }

    /// All the aggregates or vectors of type `ty` whose members are among `values`.
    fn combine(&self, ty: Type, values: impl Fn(Type) -> Vec<Constant>) -> Vec<Constant> {
        let mut lists = vec![Vec::new()];
        for values in self.members(ty).into_iter().map(values) {
            let longer = |list: &Vec<Constant>| {
                Vec::from_iter(values.iter().map(|value| [&list[..], std::slice::from_ref(value)].concat()))
            };
            lists = lists.iter().flat_map(longer).collect();
        }
        lists.into_iter().map(|members| eval::aggregate(&self.module.types, ty, members)).collect()
    }

    fn add(&mut self, op: Op, operands: &[Type], ty: Type, allowed: Flags) {
        // The other floating-point flags let the result change, which no comparison of results can check.
        let allowed = allowed - (Flags::FAST - Flags::NO_NANS - Flags::NO_INFINITIES);
        let subsets =
            (0..=allowed.bits()).map(Flags::from_bits_retain).filter(|&flags| allowed.contains(flags));
        let flags =
            subsets.filter(|flags| !flags.contains(Flags::IN_BOUNDS) || flags.contains(Flags::NSW)).collect();
        if self.types.contains(&ty) {
            self.operators.push(Operator { op, operands: operands.to_vec(), ty, flags });
        }
    }

    /// Adds the operators whose main operand has type `ty`.
    fn add_operators(&mut self, ty: Type) {
        let ([a, b, c], none) = ([0, 1, 2].map(Value::new), Flags::empty());
        let lane = self.module.types.lane(ty);
        let condition = self.module.types.with_lane(ty, Type::BOOL);
        self.add(Op::Freeze { value: a }, &[ty], ty, none);
        self.add(
            Op::select(a, b, c),
            &[condition, ty, ty],
            ty,
            if lane.is_float() { Flags::FAST } else { none },
        );
        if lane.is_int() || lane.is_float() {
            self.add_arithmetic(ty);
        }
        if lane.is_float() {
            self.add(Op::Negate { flags: none, value: a }, &[ty], ty, Flags::FAST);
            for &predicate in FloatPredicate::ALL {
                self.add(
                    Op::FloatCompare { predicate, flags: none, lhs: a, rhs: b },
                    &[ty, ty],
                    condition,
                    Flags::FAST,
                );
            }
        } else if !ty.is_aggregate() {
            for &predicate in Predicate::ALL {
                self.add(Op::compare(predicate, a, b), &[ty, ty], condition, Flags::SAME_SIGN);
            }
        }
        if ty.is_pointer() {
            self.add_addresses();
        } else if ty.is_vector() {
            let index = Type::int(2);
            self.add(Op::select(a, b, c), &[Type::BOOL, ty, ty], ty, none);
            self.add(Op::ExtractElement { vector: a, index: b }, &[ty, index], lane, none);
            self.add(Op::InsertElement { vector: a, element: b, index: c }, &[ty, lane, index], ty, none);
            let mask = self.module.types.vector(index, 2);
            self.add(Op::Shuffle { lhs: a, rhs: b, mask: c }, &[ty, ty, mask], ty, none);
        } else {
            for (member, index) in self.members(ty).into_iter().zip(0..) {
                self.add(Op::ExtractValue { aggregate: a, index }, &[ty], member, none);
                self.add(Op::InsertValue { aggregate: a, element: b, index }, &[ty, member], ty, none);
            }
        }
    }

    fn add_arithmetic(&mut self, ty: Type) {
        let (values, lane) = ([0, 1, 2].map(Value::new), self.module.types.lane(ty));
        for &op in BinaryOp::ALL.iter().filter(|op| op.is_float() == lane.is_float()) {
            self.add(Op::binary(op, values[0], values[1]), &[ty, ty], ty, op.allowed_flags());
        }
        for &intrinsic in Intrinsic::ALL.iter().filter(|intrinsic| intrinsic.is_float() == lane.is_float()) {
            let results = match intrinsic {
                // Their results are not determined by their arguments.
                Intrinsic::IsConstant | Intrinsic::FMulAdd => continue,
                Intrinsic::ByteSwap if lane.int_width().is_some_and(|width| width % 16 != 0) => continue,
                Intrinsic::SCompare | Intrinsic::UCompare if ty.is_vector() => continue,
                Intrinsic::SCompare | Intrinsic::UCompare => vec![Type::int(2), Type::int(3)],
                _ if intrinsic.overflowing().is_some() => vec![self.module.types.tuple(&[ty, Type::BOOL])],
                _ => vec![ty],
            };
            let edge = if intrinsic.has_edge_argument() { Flags::EDGE_IS_POISON } else { Flags::empty() };
            let (arity, flags) = (intrinsic.arity(), if lane.is_float() { Flags::FAST } else { edge });
            for result in results {
                self.add(Op::intrinsic(intrinsic, &values[..arity]), &[ty; 3][..arity], result, flags);
            }
        }
    }

    fn add_addresses(&mut self) {
        let ([base, index], allowed) = ([0, 1].map(Value::new), Flags::NO_WRAP | Flags::IN_BOUNDS);
        for offset in [0, 1, 8, -8, i32::MAX] {
            self.add(Op::offset(base, offset, Flags::empty()), &[Type::POINTER], Type::POINTER, allowed);
        }
        for (scale, offset) in [(1, 0), (4, 0), (3, 0), (1, -8), (4, 8)] {
            let op = Op::Address { flags: Flags::empty(), base, index: index.into(), scale, offset };
            self.add(op, &[Type::POINTER, Type::I64], Type::POINTER, allowed);
        }
    }

    fn add_casts(&mut self, from: Type, to: Type) {
        use CastOp::*;
        let types = &self.module.types;
        if from.is_aggregate() || to.is_aggregate() {
            return;
        }
        let (a, b, grows) = (types.lane(from), types.lane(to), types.bits(from).cmp(&types.bits(to)));
        let mut casts = match () {
            _ if from.is_vector() != to.is_vector() => vec![],
            _ if a.is_int() && b.is_int() && grows.is_lt() => vec![ZExt, SExt],
            _ if a.is_int() && b.is_int() && grows.is_gt() => vec![Trunc],
            _ if a.is_float() && b.is_float() && grows.is_ne() => {
                vec![if grows.is_lt() { FpExt } else { FpTrunc }]
            }
            _ if a.is_int() && b.is_float() => vec![UiToFp, SiToFp],
            _ if a.is_float() && b.is_int() => vec![FpToUi, FpToSi],
            _ if a.is_int() && b.is_pointer() => vec![IntToPtr],
            _ if a.is_pointer() && b.is_int() => vec![PtrToInt],
            _ => vec![],
        };
        casts.extend((grows.is_eq() && a.is_pointer() == b.is_pointer()).then_some(Bitcast));
        casts
            .into_iter()
            .for_each(|op| self.add(Op::cast(op, Value::new(0)), &[from], to, op.allowed_flags()));
    }
}

/// All the values of a small scalar type, or the edge values of another.
fn scalars(ty: Type) -> Vec<Constant> {
    let float = |width, bits| Constant { ty, kind: ConstantKind::Float(Int::new(width, bits)) };
    let both_signs = |width: u32, all: [u64; 7]| {
        all.into_iter().flat_map(move |bits| [float(width, bits), float(width, bits | 1 << (width - 1))])
    };
    match (ty.int_width(), ty.float_kind()) {
        (Some(width @ ..=SMALL), _) => (0..1 << width).map(|value| Int::new(width, value).into()).collect(),
        (Some(width), _) => {
            let small =
                [0, 1, 2, 3, 15, -1, -2, i64::from(width / 2), i64::from(width - 1), i64::from(width)];
            let large =
                [Int::least(width, Signed), Int::greatest(width, Signed), Int::low_mask(width, width / 2)];
            let half = Int::new(width, 1).shl(width / 2);
            small
                .map(|value| Int::signed(width, value))
                .into_iter()
                .chain(large)
                .chain([half])
                .map(Into::into)
                .collect()
        }
        // Zero, the least, one, two, the greatest, infinity and a NaN.
        (_, Some(FloatKind::Half)) => {
            both_signs(16, [0, 1, 0x3c00, 0x4000, 0x7bff, 0x7c00, 0x7e00]).collect()
        }
        (_, Some(_)) => {
            both_signs(32, [0, 1, 0x3f80_0000, 0x4000_0000, 0x7f7f_ffff, 0x7f80_0000, 0x7fc0_0000]).collect()
        }
        _ => {
            let (start, end) = (*OBJECT.start() as i64, *OBJECT.end() as i64);
            [0, 8, start, start + 8, end, i64::MAX, i64::MIN, -8, -1]
                .map(|address| Int::signed(64, address).into())
                .to_vec()
        }
    }
}
