// A chunk is never empty.
// gone: (call|invoke) .*panic_bounds_check
// stays: call .*@live\(
unsafe extern "C" {
    safe fn live() -> !;
}

#[inline(always)]
fn at(index: usize, length: usize) -> usize {
    if index < length { index } else { live() }
}

#[unsafe(no_mangle)]
pub fn proved(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    for c in v.chunks(4) {
        sum ^= c[0] ^ c[c.len() - 1];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    for c in v.chunks(4) {
        sum ^= c[at(1, c.len())] ^ c[at(c.len() - 1, c.len())];
    }
    sum
}
