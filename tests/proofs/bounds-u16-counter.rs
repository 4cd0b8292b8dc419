// A narrow counter below a truncated length.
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
    let mut i = 0u16;
    while i < v.len() as u16 {
        sum ^= v[i as usize];
        i += 1;
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    let mut i = 0u16;
    while i <= v.len() as u16 {
        sum ^= v[at(i as usize, v.len())];
        i += 1;
    }
    sum
}
