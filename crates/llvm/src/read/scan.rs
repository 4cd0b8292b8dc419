//! Scanning bytes, several at a time where that saves a loop whose length no branch predictor could guess.

use crate::spelling::is_name_byte;

/// Whether `byte` may start white space or a comment.
#[inline(always)]
pub fn is_trivia(byte: u8) -> bool {
    const SET: u64 = 1 << b' ' | 1 << b'\t' | 1 << b'\n' | 1 << b'\r' | 1 << b';' | 1 << b'/';
    byte < 64 && SET >> byte & 1 == 1
}

/// How many name bytes `block` starts with. It compiles to vector instructions without branches.
#[inline(always)]
pub fn name_length(block: &[u8; 16]) -> usize {
    let stops: [u8; 16] = std::array::from_fn(|at| if is_name_byte(block[at]) { 0 } else { 0xff });
    u128::from_le_bytes(stops).trailing_zeros() as usize / 8
}

/// The value and length of the digits that `block` starts with, if there are from one to seven.
#[inline(always)]
pub fn short_number(block: &[u8; 8]) -> Option<(u64, usize)> {
    const ONES: u64 = u64::MAX / 0xff;
    let digits = u64::from_le_bytes(*block) ^ (ONES * u64::from(b'0'));
    // A byte is a digit if it is now less than ten. A carry can only spoil the bytes after one that is not.
    let length = ((digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0)).trailing_zeros() as usize / 8;
    (1..8).contains(&length).then(|| {
        // With zeros in front there are eight digits. Each product joins neighbouring groups of them.
        let ones = digits << (64 - 8 * length);
        let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        (fours.wrapping_mul(10_000 << 32 | 1) >> 32, length)
    })
}

/// Where the white space and comments at `at` end.
#[inline(never)]
pub fn trivia_end(text: &[u8], mut at: usize) -> usize {
    loop {
        match text[at..] {
            [b' ', ..] if let Some(&block) = text[at..].first_chunk() => {
                at += (u128::from_le_bytes(block) ^ u128::from_le_bytes([b' '; 16])).trailing_zeros()
                    as usize
                    / 8;
            }
            [b' ' | b'\n' | b'\t' | b'\r', ..] => at += 1,
            [b';', ..] => at = line_end(text, at),
            [b'/', ..] if let Some(end) = block_comment_end(text, at) => at = end,
            _ => return at,
        }
    }
}

/// Where the line that holds `at` ends.
#[inline]
pub fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |length| at + length)
}

/// The position after the `/* */` comment that starts at `at`, if one does and it ends.
#[cold]
pub fn block_comment_end(text: &[u8], at: usize) -> Option<usize> {
    Some(at + 4 + memchr::memmem::find(text[at..].strip_prefix(b"/*")?, b"*/")?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_ends_at_any_byte_that_is_not_a_digit() {
        for stop in (0..=u8::MAX).filter(|byte| !byte.is_ascii_digit()) {
            for length in 0..8 {
                let mut block = *b"90817263";
                block[length] = stop;
                let value = "90817263"[..length].parse().ok();
                assert_eq!(short_number(&block), value.map(|value| (value, length)));
            }
        }
        assert_eq!(short_number(b"12345678"), None);
    }
}
