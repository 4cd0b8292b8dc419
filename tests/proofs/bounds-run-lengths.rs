// An inner loop advances the outer cursor.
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
    let mut i = 0;
    while i < v.len() {
        let start = i;
        i += 1;
        while i < v.len() && v[i] == v[start] {
            i += 1
        }
        sum ^= v[i - 1];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32]) -> u32 {
    let mut sum = 0u32;
    let mut i = 0;
    while i < v.len() {
        let start = i;
        i += 1;
        while i < v.len() && v[at(i, v.len())] == v[at(start, v.len())] {
            i += 1
        }
        sum ^= v[at(i, v.len())];
    }
    sum
}
