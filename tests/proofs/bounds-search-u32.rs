// A binary search with narrow indices.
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
    let (mut low, mut high) = (0u32, v.len() as u32);
    while low < high {
        let middle = low + (high - low) / 2;
        if v[middle as usize] < key { low = middle + 1 } else { high = middle }
    }
    sum ^= low;
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32], key: u32) -> u32 {
    let mut sum = 0u32;
    let (mut low, mut high) = (0u32, v.len() as u32);
    while low <= high {
        let middle = low + (high - low) / 2;
        if v[at(middle as usize, v.len())] < key { low = middle + 1 } else { high = middle }
    }
    sum ^= low;
    sum
}
