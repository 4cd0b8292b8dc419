//! LLVM's notation for floating-point constants.
//!
//! A `float` is written as the `double` with the same value, and the other formats as their own bits
//! after a letter. Signs and NaN payloads survive in both directions.

use std::io::Write;

use midge_ir::{FloatKind, Int, Signedness};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Status};

use crate::spelling::Spell;

/// The letter after `0x`, and the number of digits, for the formats that are written as their own bits.
fn raw_form(kind: FloatKind) -> Option<(char, usize)> {
    let letter = match kind {
        FloatKind::Single | FloatKind::Double => return None,
        FloatKind::Half => 'H',
        FloatKind::BFloat => 'R',
        FloatKind::X87 => 'K',
        FloatKind::Quad => 'L',
        FloatKind::DoubleDouble => 'M',
    };
    Some((letter, kind.bits() as usize / 4))
}

/// The 128-bit formats are written with their low word first.
fn swap_words(kind: FloatKind, bits: u128) -> u128 {
    if kind.bits() == 128 { bits.rotate_left(64) } else { bits }
}

/// The bits of `literal` in the format `kind`, if that holds it exactly.
pub fn parse(kind: FloatKind, literal: &str) -> Option<Int> {
    let bits = match (literal.strip_prefix("0x"), raw_form(kind)) {
        (Some(rest), Some((letter, length))) if let Some(digits) = rest.strip_prefix(letter) => {
            let is_whole = digits.len() == length || (digits.len() < length && kind.bits() == 16);
            swap_words(kind, u128::from_str_radix(digits, 16).ok().filter(|_| is_whole)?)
        }
        (Some(digits), _) => narrow(kind, u64::from_str_radix(digits, 16).ok()?)?,
        (None, _) => narrow(kind, literal.parse::<f64>().ok().filter(|_| literal.contains('.'))?.to_bits())?,
    };
    Some(Int::from_big(kind.bits(), &bits.into()))
}

fn narrow(kind: FloatKind, double: u64) -> Option<u128> {
    match kind {
        FloatKind::Double => Some(double.into()),
        FloatKind::Single => convert::<Double, Single>(double.into()),
        FloatKind::Half => convert::<Double, Half>(double.into()),
        FloatKind::BFloat => convert::<Double, BFloat>(double.into()),
        FloatKind::X87 | FloatKind::Quad | FloatKind::DoubleDouble => None,
    }
}

/// The same number in another format, if that holds it exactly. A signalling NaN stays one.
fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> Option<u128> {
    let (number, mut is_inexact) = (From::from_bits(bits), false);
    let converted = number.convert(&mut is_inexact);
    let quiet_bit = u128::from(converted.status == Status::INVALID_OP) << (To::PRECISION - 2);
    (!is_inexact).then_some(converted.value.to_bits() & !quiet_bit)
}

/// Appends the number whose bits in the format `kind` are `bits`.
pub fn spell(out: &mut Vec<u8>, kind: FloatKind, bits: &Int) {
    let wide = || u128::try_from(bits.to_big(Signedness::Unsigned)).expect("no format has more bits");
    let bits = bits.to_u64().map_or_else(wide, u128::from);
    if let Some((letter, length)) = raw_form(kind) {
        return write!(out, "0x{letter}{:0length$X}", swap_words(kind, bits))
            .expect("a vector takes any bytes");
    }
    let double = if kind == FloatKind::Single { convert::<Single, Double>(bits) } else { Some(bits) };
    let double = double.expect("a double holds every float") as u64;
    let decimal = format!("{:.6e}", f64::from_bits(double));
    match decimal.split_once('e') {
        Some((digits, exponent)) if decimal.parse().map(f64::to_bits) == Ok(double) => {
            let (sign, exponent) = exponent.strip_prefix('-').map_or(("e+", exponent), |rest| ("e-", rest));
            out.put(digits).put(sign).put(if exponent.len() < 2 { "0" } else { "" }).put(exponent);
        }
        _ => write!(out, "0x{double:016X}").expect("a vector takes any bytes"),
    }
}
