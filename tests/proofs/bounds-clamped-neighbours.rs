// Neighbours are clamped to the slice.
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
    for i in 0..v.len() {
        sum ^= v[i.saturating_sub(1)] ^ v[(i + 1).min(v.len() - 1)];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    for i in 0..v.len() {
        sum ^= v[at(i.saturating_sub(1), v.len())] ^ v[at((i + 1).min(v.len()), v.len())];
    }
    sum
}
