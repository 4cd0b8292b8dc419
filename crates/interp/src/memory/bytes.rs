//! How values lie in memory. Each byte keeps the quality and provenance of the scalar that it came from.

use midge_ir::Signedness::Unsigned;
use midge_ir::{Endian, Int, Type, Types};

use super::Origin;
use crate::compute::{join_lanes, split_lanes};
use crate::error::Result;
use crate::value::{Datum, Quality, Scalar};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct Byte {
    pub value: u8,
    loose: u8,
    pub quality: Quality,
    pub origin: Origin,
}

impl Byte {
    pub const fn exact(value: u8) -> Self {
        Self { value, loose: 0, quality: Quality::Exact, origin: Origin::NONE }
    }

    /// A byte of which nothing is exact.
    pub const fn loose(quality: Quality) -> Self {
        Self { value: 0, loose: 0xff, quality, origin: Origin::NONE }
    }

    /// The byte as a number. Part of a floating address is a chosen one.
    pub fn to_scalar(self) -> Scalar {
        decode_scalar(Endian::Little, &[self], Type::I8, 8)
    }

    /// As [`Scalar::admits`].
    #[inline]
    pub fn admits(self, other: Self) -> bool {
        self == other || self.to_scalar().admits(&other.to_scalar())
    }
}

/// Whether `ty` is a vector whose lanes are not whole bytes, and so lies in memory as one integer.
#[inline]
pub(crate) fn has_bit_lanes(types: &Types, ty: Type) -> bool {
    ty.is_vector() && !types.scalar_bits(types.lane(ty)).is_multiple_of(8)
}

/// Writes `value` at the start of `bytes`. Padding between members is left alone.
pub(crate) fn encode(types: &Types, value: &Datum, ty: Type, bytes: &mut [Byte]) {
    let endian = types.layout().endian;
    match value {
        Datum::Void => {}
        Datum::Scalar(scalar) => encode_scalar(endian, scalar, bytes),
        Datum::Members(lanes) if has_bit_lanes(types, ty) => {
            encode_scalar(endian, &join_lanes(endian, lanes), bytes)
        }
        Datum::Members(members) => {
            for (member, (ty, offset)) in members.iter().zip((0..).map_while(|at| types.member(ty, at))) {
                encode(types, member, ty, &mut bytes[offset as usize..]);
            }
        }
    }
}

/// Where byte number `at`, counting from the least significant, lies among `count`.
#[inline]
fn position(endian: Endian, at: usize, count: usize) -> usize {
    if endian == Endian::Little { at } else { count - 1 - at }
}

/// Writes `scalar` at the start of `bytes`. The bits that round it up to whole bytes are unspecified.
#[inline]
pub(crate) fn encode_scalar(endian: Endian, scalar: &Scalar, bytes: &mut [Byte]) {
    let (width, count) = (scalar.width(), scalar.width().div_ceil(8) as usize);
    if scalar.is_exact() && width <= 64 && width.is_multiple_of(8) {
        for (at, value) in scalar.word().to_le_bytes().into_iter().enumerate().take(count) {
            bytes[position(endian, at, count)] = Byte { origin: scalar.origin, ..Byte::exact(value) };
        }
        return;
    }
    for at in 0..count {
        let part = scalar.moved(|bits| bits.shr(8 * at as u32, Unsigned).resize(8, Unsigned));
        let spare = 0xffu8.unbounded_shl(width - 8 * at as u32);
        let quality = if spare == 0 { part.quality } else { part.quality.join(Quality::Chosen) };
        let loose = Scalar::from(part.loose()).word() as u8 | spare;
        bytes[position(endian, at, count)] =
            Byte { value: part.word() as u8, loose, quality, origin: scalar.origin };
    }
}

/// Reads a value of type `ty` from the start of `bytes`.
#[inline]
pub(crate) fn decode(types: &Types, bytes: &[Byte], ty: Type) -> Result<Datum> {
    let endian = types.layout().endian;
    if ty.is_scalar() {
        return Ok(decode_scalar(endian, bytes, ty, types.scalar_bits(ty)).into());
    }
    // This refuses what is too large to spell out.
    let shape = Datum::filled(types, ty, Quality::Exact)?;
    if has_bit_lanes(types, ty) {
        let whole = decode_scalar(endian, bytes, ty, types.bits(ty).unwrap_or(0) as u32);
        return Ok(split_lanes(
            endian,
            &whole.into(),
            shape.members().len(),
            types.scalar_bits(types.lane(ty)),
        ));
    }
    let members = (0..).map_while(|at| types.member(ty, at));
    members.map(|(ty, offset)| decode(types, &bytes[offset as usize..], ty)).collect()
}

#[inline]
fn decode_scalar(endian: Endian, bytes: &[Byte], ty: Type, width: u32) -> Scalar {
    let bytes = &bytes[..width.div_ceil(8) as usize];
    let shared = bytes.iter().all(|byte| byte.origin == bytes[0].origin);
    let origin = if ty.is_pointer() && shared { bytes[0].origin } else { Origin::NONE };
    let exposed = |byte: &Byte| byte.origin != origin && byte.origin.object().floats();
    let quality = bytes.iter().fold(Quality::Exact, |quality, byte| {
        quality.join(if exposed(byte) { byte.quality.max(Quality::Chosen).blurred() } else { byte.quality })
    });
    let stored = gather(endian, bytes, |byte| byte.value);
    let mut scalar = Scalar::from(stored.resize(width, Unsigned));
    scalar.origin = origin;
    if quality != Quality::Exact {
        let loose = gather(endian, bytes, |byte| if exposed(byte) { 0xff } else { byte.loose });
        scalar = scalar.with_loose(loose.resize(width, Unsigned), quality);
    }
    // Spare bits that are set were written by a store of another type, which leaves the result undefined.
    if stored.width() == width || stored.fits(width, Unsigned) {
        scalar
    } else {
        scalar.loosened(Quality::Doubtful)
    }
}

/// The number that one field of each byte makes up.
#[inline]
fn gather(endian: Endian, bytes: &[Byte], field: impl Fn(&Byte) -> u8) -> Int {
    let (count, width) = (bytes.len(), 8 * bytes.len() as u32);
    let from_the_top = (0..count).rev().map(|at| u64::from(field(&bytes[position(endian, at, count)])));
    if count <= 8 {
        Int::new(width, from_the_top.fold(0, |word, byte| word << 8 | byte))
    } else {
        from_the_top.fold(Int::new(width, 0), |number, byte| number.shl(8).or(&Int::new(width, byte)))
    }
}
