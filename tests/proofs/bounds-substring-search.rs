// An offset plus a position in the needle is within the text.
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
    if w.len() > v.len() {
        return 0;
    }
    for i in 0..=v.len() - w.len() {
        let mut j = 0;
        while j < w.len() && v[i + j] == w[j] {
            j += 1
        }
        sum ^= j as u32;
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32], w: &[u32]) -> u32 {
    let mut sum = 0u32;
    if w.len() > v.len() {
        return 0;
    }
    for i in 0..=v.len() {
        let mut j = 0;
        while j < w.len() && v[at(i + j, v.len())] == w[at(j, w.len())] {
            j += 1
        }
        sum ^= j as u32;
    }
    sum
}
