// A stepped range that ends one early leaves room for a neighbour.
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
    for i in (0..v.len().saturating_sub(1)).step_by(2) {
        sum ^= v[i] ^ v[i + 1];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    for i in (0..v.len().saturating_sub(1)).step_by(2) {
        sum ^= v[at(i, v.len())] ^ v[at(i + 2, v.len())];
    }
    sum
}
