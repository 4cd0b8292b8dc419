// A position that was found is an index.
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
    if let Some(i) = v.iter().position(|&x| x > 7) {
        sum ^= v[i];
    }
    if let Some(i) = v.iter().rposition(|&x| x > 9) {
        sum ^= v[i];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    if let Some(i) = v.iter().position(|&x| x > 7) {
        sum ^= v[at(i + 1, v.len())];
    }
    if let Some(i) = v.iter().rposition(|&x| x > 9) {
        sum ^= v[at(i, v.len())];
    }
    sum
}
