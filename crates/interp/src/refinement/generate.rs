//! Making up values and the contents of memory, with a liking for those at which behaviour changes.

use fastrand::Rng;
use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::eval::{self, Float};
use midge_ir::{Align, Flags, FloatKind, Int, Type, Types};

use crate::error::Result;
use crate::machine::Guarantees;
use crate::value::{Datum, Scalar};

/// Memory that the function's caller owns.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Area {
    pub base: u64,
    pub size: u64,
    pub align: Align,
}

pub(super) struct Generator<'g> {
    pub rng: Rng,
    constants: &'g [Int],
    /// Where pointers may lead.
    areas: &'g [Area],
    /// How often in eight times a number is small. Loops end, and indices fit, only for those.
    modesty: u8,
    latest: Option<Int>,
    is_tame: bool,
}

impl<'g> Generator<'g> {
    pub fn new(seed: u64, constants: &'g [Int], areas: &'g [Area]) -> Self {
        let mut rng = Rng::with_seed(seed);
        let modesty = [0, 0, 2, 6][rng.usize(..4)];
        Self { rng, constants, areas, modesty, latest: None, is_tame: false }
    }

    /// From now on, avoids what most code cannot cope with: large numbers, poison and odd addresses.
    pub fn tame(&mut self) {
        (self.modesty, self.is_tame) = (7, true);
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    /// A value of type `ty` that keeps `guarantees`, if one is easily found.
    pub fn value(&mut self, types: &Types, ty: Type, guarantees: &Guarantees) -> Result<Datum> {
        Datum::build(types, ty, |ty| {
            let width = types.scalar_bits(ty);
            Ok(Scalar::from(match ty.float_kind() {
                Some(kind) => self.float(kind),
                None if ty.is_pointer() => Int::new(width, self.address(guarantees)),
                None => self.integer_within(width, guarantees),
            }))
        })
    }

    /// As [`Self::value`], but now and then poison where that is allowed.
    pub fn argument(&mut self, types: &Types, ty: Type, guarantees: &Guarantees) -> Result<Datum> {
        let may_be_poison =
            !self.is_tame && !guarantees.defined && guarantees.reach() == 0 && !ty.is_pointer();
        self.value(types, ty, guarantees)?.try_map(&mut |scalar| {
            Ok(if may_be_poison && self.one_in(12) { Scalar::poison(scalar.width()) } else { scalar.clone() })
        })
    }

    fn integer_within(&mut self, width: u32, guarantees: &Guarantees) -> Int {
        let number = self.integer(width);
        match guarantees.ranges.first().and_then(|list| list.first()) {
            Some((start, end)) if !guarantees.allow(&number) && start != end => {
                let step = number.rem(&end.sub(start), Unsigned);
                self.rng.choice([start.clone(), end.offset(-1), start.add(&step)]).unwrap_or(number)
            }
            _ => number,
        }
    }

    fn integer(&mut self, width: u32) -> Int {
        let number = if self.rng.u8(..8) < self.modesty {
            Int::new(width, self.rng.u64(..6))
        } else {
            self.bold_integer(width)
        };
        self.latest.insert(number).clone()
    }

    fn bold_integer(&mut self, width: u32) -> Int {
        let centre = match self.rng.u8(..12) {
            0..3 if let Some(constant) = self.rng.choice(self.constants) => constant.resize(width, Signed),
            3 if let Some(constant) = self.rng.choice(self.constants) => {
                // Adding the constant to one of these just wraps.
                let edge = if self.rng.bool() { Int::least(width, Signed) } else { Int::new(width, 0) };
                edge.sub(&constant.resize(width, Signed))
            }
            4 if let Some(latest) = &self.latest => latest.resize(width, Signed),
            0 | 5 | 8 => Int::new(width, 0),
            9 => Int::signed(width, self.rng.i64(-8..0)),
            1 | 6 => Int::least(width, Signed),
            2 | 7 => Int::new(width, 1).shl(self.rng.u32(..width)),
            _ => self.random_bits(width),
        };
        centre.offset([0, 0, -1, -1, 1][self.rng.usize(..5)])
    }

    fn random_bits(&mut self, width: u32) -> Int {
        let words = 0..width.div_ceil(64).min(8);
        words.fold(Int::new(width, 0), |bits, _| bits.shl(64).or(&Int::new(width, self.rng.u64(..))))
    }

    fn float(&mut self, kind: FloatKind) -> Int {
        const EDGES: [f64; 8] =
            [0.0, 0.0, 1.0, 0.1, f64::INFINITY, f64::MAX, f64::MIN_POSITIVE, 16_777_217.0];
        const QUIET_NAN: u64 = 0x7ff8 << 48;
        let magnitude = match self.rng.u8(..8) {
            0 if let Some(constant) =
                self.rng.choice(self.constants).filter(|bits| bits.width() == kind.bits()) =>
            {
                return constant.clone();
            }
            1 if kind != FloatKind::X87 => return self.random_bits(kind.bits()),
            2 => QUIET_NAN,
            3..5 => EDGES[self.rng.usize(..EDGES.len())].to_bits(),
            _ => (f64::from(self.rng.u8(..40)) / if self.rng.bool() { 4.0 } else { 7.0 }).to_bits(),
        };
        let double =
            Float::from_bits(FloatKind::Double, &Int::new(64, magnitude | u64::from(self.rng.bool()) << 63));
        let converted = double.and_then(|double| eval::float_cast(Flags::empty(), double, kind)?.ok());
        converted.map_or(Int::new(kind.bits(), 0), Float::to_bits)
    }

    fn address(&mut self, guarantees: &Guarantees) -> u64 {
        let may_be_null = !guarantees.non_null && guarantees.dereferenceable == 0;
        let suits = |area: &&Area| area.size >= guarantees.reach() && area.align >= guarantees.align;
        let count = self.areas.iter().filter(suits).count();
        if count == 0 || may_be_null && self.one_in(16) {
            return 0;
        }
        let area = *self.areas.iter().filter(suits).nth(self.rng.usize(..count)).expect("so many areas suit");
        self.address_in(area, guarantees)
    }

    /// Mostly the start, so that pointers meet; sometimes overlapping it, and sometimes the very end.
    pub fn address_in(&mut self, area: Area, guarantees: &Guarantees) -> u64 {
        let last = area.size - guarantees.reach();
        let offset = match self.rng.u8(..16) {
            _ if self.is_tame => 0,
            0 => last,
            1 => 4,
            2..5 => 8 * self.rng.u64(1..4),
            _ => 0,
        };
        area.base + (offset.min(last) & !(guarantees.align.bytes() - 1))
    }

    /// Endless contents for an object, eight bytes at a time. Each object leans to one kind of data.
    pub fn words(mut self) -> impl Iterator<Item = u64> {
        let leaning = self.rng.u8(..8);
        std::iter::repeat_with(move || {
            match if leaning >= 6 || self.one_in(8) { self.rng.u8(..6) } else { leaning } {
                0 | 1 => self.address(&Guarantees::default()),
                2 => Scalar::from(self.integer(64)).word(),
                3 | 4 => Scalar::from(self.integer(32)).word() << 32 | Scalar::from(self.integer(32)).word(),
                _ if self.rng.bool() => self.rng.u64(..),
                _ => self.rng.u64(..) & 0x0101_0101_0101_0101,
            }
        })
    }
}
