// A binary search that halves a size.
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
pub fn proved(v: &[u32], key: u32) -> u32 {
    let mut sum = 0u32;
    let (mut base, mut size) = (0, v.len());
    while size > 1 {
        let half = size / 2;
        if v[base + half] <= key {
            base += half
        }
        size -= half;
    }
    sum ^= base as u32;
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32], key: u32) -> u32 {
    let mut sum = 0u32;
    let (mut base, mut size) = (0, v.len());
    while size > 1 {
        let half = size / 2;
        if v[at(base + size, v.len())] <= key {
            base += half
        }
        size -= half;
    }
    sum ^= base as u32;
    sum
}
