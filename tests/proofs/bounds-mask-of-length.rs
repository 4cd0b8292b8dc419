// An index masked by one less than a length is below it.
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
pub fn proved(v: &[u32], hash: usize) -> u32 {
    let mut sum = 0u32;
    if v.is_empty() {
        return 0;
    }
    let mask = v.len() - 1;
    let mut i = hash & mask;
    while v[i] != 0 {
        i = (i + 1) & mask;
        sum += 1;
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32], hash: usize) -> u32 {
    let mut sum = 0u32;
    if v.is_empty() {
        return 0;
    }
    let mask = v.len();
    let mut i = hash & mask;
    while v[at(i, v.len())] != 0 {
        i = (i + 1) & mask;
        sum += 1;
    }
    sum
}
