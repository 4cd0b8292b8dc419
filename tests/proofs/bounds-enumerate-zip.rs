// An index of a zip is below both lengths.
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
pub fn proved(v: &[u32], w: &[u32]) -> u32 {
    let mut sum = 0u32;
    for (i, (a, b)) in v.iter().zip(w).enumerate() {
        if a < b {
            sum ^= v[i] ^ w[i];
        }
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32], w: &[u32]) -> u32 {
    let mut sum = 0u32;
    for (i, (a, b)) in v.iter().zip(w).enumerate() {
        if a < b {
            sum ^= v[at(i + 1, v.len())] ^ w[at(i, w.len())];
        }
    }
    sum
}
