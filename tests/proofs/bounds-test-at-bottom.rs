// A loop that tests for its end by equality, at the bottom.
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
    if v.is_empty() {
        return 0;
    }
    let mut i = 0;
    loop {
        sum ^= v[i];
        i += 1;
        if i == v.len() {
            break;
        }
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    if v.is_empty() {
        return 0;
    }
    let mut i = 0;
    loop {
        sum ^= v[at(i, v.len())];
        i += 2;
        if i == v.len() {
            break;
        }
    }
    sum
}
