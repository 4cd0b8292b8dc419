// Each window has the width that was asked for.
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
    for (i, w) in v.windows(3).enumerate() {
        sum ^= w[2] ^ v[i + 2];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    for (i, w) in v.windows(3).enumerate() {
        sum ^= w[at(2, w.len())] ^ v[at(i + 3, v.len())];
    }
    sum
}
