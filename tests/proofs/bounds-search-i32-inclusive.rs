// A binary search with signed, inclusive ends.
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
    if v.len() > 1 << 30 {
        return 0;
    }
    let (mut low, mut high) = (0i32, v.len() as i32 - 1);
    while low <= high {
        let middle = (low + high) / 2;
        let x = v[middle as usize];
        if x == key {
            return 1;
        }
        if x < key { low = middle + 1 } else { high = middle - 1 }
    }
    sum ^= low as u32;
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32], key: u32) -> u32 {
    let mut sum = 0u32;
    if v.len() > 1 << 30 {
        return 0;
    }
    let (mut low, mut high) = (0i32, v.len() as i32);
    while low <= high {
        let middle = (low + high) / 2;
        let x = v[at(middle as usize, v.len())];
        if x == key {
            return 1;
        }
        if x < key { low = middle + 1 } else { high = middle - 1 }
    }
    sum ^= low as u32;
    sum
}
