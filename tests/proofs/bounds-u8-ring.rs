// A narrow cursor that wraps at a constant.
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
pub fn proved(v: &[u32; 10], n: u32) -> u32 {
    let mut sum = 0u32;
    let mut i = 0u8;
    for _ in 0..n {
        sum ^= v[i as usize];
        i += 1;
        if i == 10 {
            i = 0
        }
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32; 10], n: u32) -> u32 {
    let mut sum = 0u32;
    let mut i = 0u8;
    for _ in 0..n {
        sum ^= v[at(i as usize, v.len())];
        i += 1;
        if i == 11 {
            i = 0
        }
    }
    sum
}
