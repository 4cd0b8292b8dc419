// A reversed range stays within its ends.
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
    for i in (1..v.len()).rev() {
        sum ^= v[i] ^ v[i - 1];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    for i in (0..v.len()).rev() {
        sum ^= v[at(i, v.len())] ^ v[at(i - 1, v.len())];
    }
    sum
}
