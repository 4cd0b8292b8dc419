// An index falls by a variable gap, never past zero.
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
pub fn proved(v: &mut [u32], gap: usize) -> u32 {
    let mut sum = 0u32;
    for i in gap..v.len() {
        let mut j = i;
        while j >= gap && v[j - gap] > v[j] {
            v[j] = v[j - gap];
            j -= gap;
            sum += 1;
        }
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &mut [u32], gap: usize) -> u32 {
    let mut sum = 0u32;
    for i in gap..v.len() {
        let mut j = i;
        while j > 0 && v[at(j - gap, v.len())] > v[at(j, v.len())] {
            v[at(j, v.len())] = v[at(j - gap, v.len())];
            j -= gap;
            sum += 1;
        }
    }
    sum
}
