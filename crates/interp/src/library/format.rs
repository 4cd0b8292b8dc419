//! The conversions of `printf`.

use midge_ir::Signedness::{Signed, Unsigned};
use midge_ir::eval::{self, Float};
use midge_ir::{Flags, FloatKind, Int, Type};

use super::strings::WHOLE;
use crate::compute::as_float;
use crate::error::{Result, undefined, unsupported};
use crate::machine::Machine;
use crate::value::{Datum, Scalar};

/// The arguments that have not been converted yet.
pub(super) enum Arguments<'c> {
    Listed {
        values: &'c [Datum],
        types: &'c [Type],
    },
    /// In the `va_list` at this address.
    Spilt(&'c Scalar),
}

/// The most that a width or precision may be.
const MAX_FIELD: usize = 1 << 14;

/// What stands between a `%` and its conversion.
#[derive(Default)]
struct Specification {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    length: Vec<u8>,
}

impl Specification {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.has(b'+'), self.has(b' ')) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (_, _, true) => " ",
            _ => "",
        }
    }

    /// `prefix` and `body`, padded to the field's width. Only numbers are padded with zeros.
    fn pad(&self, prefix: &str, body: &[u8], is_number: bool) -> Vec<u8> {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        let (prefix, spaces) = (prefix.as_bytes(), vec![b' '; missing]);
        if self.has(b'-') {
            [prefix, body, &spaces].concat()
        } else if self.has(b'0') && is_number {
            [prefix, &vec![b'0'; missing], body].concat()
        } else {
            [&spaces, prefix, body].concat()
        }
    }

    fn integer(&self, conversion: u8, value: &Int) -> Vec<u8> {
        let is_signed = matches!(conversion, b'd' | b'i');
        let negative = is_signed && value.is_negative();
        let magnitude = if negative { value.neg() } else { value.clone() }.to_big(Unsigned);
        let digits = match conversion {
            _ if value.is_zero() => String::new(),
            b'o' if self.has(b'#') => format!("0{magnitude:o}"),
            b'o' => format!("{magnitude:o}"),
            b'x' => format!("{magnitude:x}"),
            b'X' => format!("{magnitude:X}"),
            _ => magnitude.to_string(),
        };
        let prefix = match conversion {
            _ if is_signed => self.sign(negative),
            b'x' if self.has(b'#') && !value.is_zero() => "0x",
            b'X' if self.has(b'#') && !value.is_zero() => "0X",
            _ => "",
        };
        self.pad(
            prefix,
            format!("{digits:0>0$}", self.precision.unwrap_or(1)).as_bytes(),
            self.precision.is_none(),
        )
    }

    fn float(&self, conversion: u8, value: f64) -> Vec<u8> {
        let (magnitude, precision) = (value.abs(), self.precision.unwrap_or(6));
        let mut text = match conversion.to_ascii_lowercase() {
            _ if value.is_nan() => "nan".to_owned(),
            _ if value.is_infinite() => "inf".to_owned(),
            b'a' => hexadecimal(magnitude),
            b'f' => self.point(format!("{magnitude:.precision$}")),
            b'e' => {
                let (digits, exponent) = scientific(magnitude, precision);
                format!("{}e{exponent:+03}", self.point(digits))
            }
            _ => self.general(magnitude, precision.max(1)),
        };
        if conversion.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        self.pad(self.sign(value.is_sign_negative()), text.as_bytes(), value.is_finite())
    }

    /// `%g`: whichever of the other two notations suits, without trailing zeros.
    fn general(&self, magnitude: f64, significant: usize) -> String {
        let trim = |digits: String| match digits.contains('.') && !self.has(b'#') {
            true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => self.point(digits),
        };
        match scientific(magnitude, significant - 1) {
            (_, exponent) if (-4..significant as i32).contains(&exponent) => {
                trim(format!("{magnitude:.0$}", (significant as i32 - 1 - exponent) as usize))
            }
            (digits, exponent) => format!("{}e{exponent:+03}", trim(digits)),
        }
    }

    fn point(&self, digits: String) -> String {
        if self.has(b'#') && !digits.contains('.') { digits + "." } else { digits }
    }
}

fn hexadecimal(magnitude: f64) -> String {
    let (biased, fraction) = ((magnitude.to_bits() >> 52) as i32, magnitude.to_bits() % (1 << 52));
    let digits = format!("0x{}.{fraction:013x}", biased.min(1));
    let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) - 1023 };
    format!("{}p{exponent:+}", digits.trim_end_matches('0').trim_end_matches('.'))
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("this notation has an exponent");
    (digits.to_owned(), exponent.parse().expect("an exponent is a number"))
}

/// Takes the leading bytes that are among `wanted`.
fn take_any<'t>(text: &mut &'t [u8], wanted: &[u8]) -> &'t [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| wanted.contains(byte)).count());
    taken
}

fn take(text: &mut &[u8], wanted: u8) -> bool {
    text.strip_prefix(&[wanted]).map(|rest| *text = rest).is_some()
}

impl Machine<'_> {
    /// What `printf` would write.
    pub(super) fn format(&mut self, format: &Scalar, mut arguments: Arguments) -> Result<Vec<u8>> {
        let format = self.string(format, WHOLE)?;
        let (mut rest, mut output) = (&format[..], Vec::new());
        while let Some(&byte) = rest.split_off_first() {
            if byte != b'%' || take(&mut rest, b'%') {
                output.push(byte);
                continue;
            }
            let specification = self.specification(&mut rest, &mut arguments)?;
            let Some(&conversion) = rest.split_off_first() else {
                return undefined("a format ends within a conversion");
            };
            let text = self.convert(specification, conversion, &mut arguments)?;
            self.burn(text.len() as u64)?;
            output.extend(text);
        }
        Ok(output)
    }

    fn specification(&mut self, rest: &mut &[u8], arguments: &mut Arguments) -> Result<Specification> {
        let mut flags = take_any(rest, b"-+ #0").to_vec();
        let width = self.field(rest, arguments)?;
        flags.extend((width < 0).then_some(b'-'));
        let precision =
            if take(rest, b'.') { usize::try_from(self.field(rest, arguments)?).ok() } else { None };
        let (width, length) = (width.unsigned_abs() as usize, take_any(rest, b"hlLjzt").to_vec());
        Ok(Specification { flags, width, precision, length })
    }

    /// A width or precision.
    fn field(&mut self, rest: &mut &[u8], arguments: &mut Arguments) -> Result<i32> {
        if take(rest, b'*') {
            return Ok(self.argument(arguments, Type::I32)?.word() as i32);
        }
        let digits = take_any(rest, b"0123456789").iter().map(|digit| i32::from(digit - b'0'));
        Ok(digits.fold(0, |number, digit| number.saturating_mul(10).saturating_add(digit)))
    }

    fn argument(&mut self, arguments: &mut Arguments, ty: Type) -> Result<Scalar> {
        let value = match arguments {
            Arguments::Spilt(list) => self.next_argument(list, ty)?.scalar().clone(),
            Arguments::Listed { values, types } => {
                match values.split_off_first().zip(types.split_off_first()) {
                    Some((value, &passed)) if passed == ty => value.scalar().clone(),
                    // C forbids this, but every ABI passes these in whole registers, and programs rely on it.
                    Some((value, &Type::I64)) if ty == Type::I32 => {
                        value.scalar().moved(|bits| bits.resize(32, Unsigned))
                    }
                    Some(_) => return undefined("an argument does not have the type that its format states"),
                    None => return undefined("a format has too few arguments"),
                }
            }
        };
        self.require(&value, "an argument of a format")?;
        Ok(value)
    }

    fn convert(
        &mut self,
        specification: Specification,
        conversion: u8,
        arguments: &mut Arguments,
    ) -> Result<Vec<u8>> {
        let field =
            specification.width.max(specification.precision.filter(|_| conversion != b's').unwrap_or(0));
        if field > MAX_FIELD {
            return unsupported("such wide fields in a format");
        }
        let word = self.null().width();
        Ok(match (conversion, &specification.length[..]) {
            (b'a' | b'A', length)
                if length == b"L" || specification.precision.is_some() || specification.has(b'0') =>
            {
                return unsupported("%a with a precision, leading zeros or a long double");
            }
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X', length) => {
                let width = match length {
                    b"hh" => 8,
                    b"h" => 16,
                    b"" => 32,
                    b"l" | b"z" | b"t" => word,
                    _ => 64,
                };
                let value = self.argument(arguments, Type::int(width.max(32)))?;
                specification.integer(conversion, &value.bits.resize(width, Signed))
            }
            (b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A', length) => {
                let ty = if length == b"L" { Type::float(FloatKind::X87) } else { Type::F64 };
                let value = as_float(ty, &self.argument(arguments, ty)?)?;
                specification.float(conversion, as_double(value)?)
            }
            (b'c', b"") => specification.pad("", &[self.argument(arguments, Type::I32)?.word() as u8], false),
            (b's', b"") => {
                let pointer = self.argument(arguments, Type::POINTER)?;
                let text =
                    self.string(&pointer, specification.precision.map_or(WHOLE, |limit| limit as u64))?;
                specification.pad("", &text, false)
            }
            (b'p', b"") => {
                let pointer = self.argument(arguments, Type::POINTER)?;
                let address = self.require(&self.expose(&pointer), "an address")?;
                let text = if address == 0 { "(nil)".to_owned() } else { format!("{address:#x}") };
                specification.pad("", text.as_bytes(), false)
            }
            _ => return unsupported(format!("the conversion %{}", conversion.escape_ascii())),
        })
    }
}

/// Digits come from the host's conversion of doubles, which is exact. A wider number must be one too.
fn as_double(value: Float) -> Result<f64> {
    let convert = |number, kind| eval::float_cast(Flags::empty(), number, kind)?.ok();
    let keeps_value = |double: &Float| {
        value.is_nan() || convert(*double, FloatKind::Quad) == convert(value, FloatKind::Quad)
    };
    match convert(value, FloatKind::Double).filter(keeps_value).and_then(|double| double.to_bits().to_u64()) {
        Some(bits) => Ok(f64::from_bits(bits)),
        None => unsupported("printing a long double that is not also a double"),
    }
}
