// An enumerated index is below the length of any slice that is no shorter.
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
    if w.len() < v.len() {
        return 0;
    }
    for (i, x) in v.iter().enumerate() {
        sum ^= x & w[i];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32], w: &[u32]) -> u32 {
    let mut sum = 0u32;
    if w.len() < v.len() {
        return 0;
    }
    for (i, x) in v.iter().enumerate() {
        sum ^= x & w[at(i + 1, w.len())];
    }
    sum
}
