// The inner bound shrinks with the outer counter.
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
pub fn proved(v: &mut [u32]) -> u32 {
    let mut sum = 0u32;
    for i in 0..v.len() {
        for j in 0..v.len() - 1 - i {
            if v[j] > v[j + 1] {
                sum += 1;
                v[j] = v[j + 1];
            }
        }
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &mut [u32]) -> u32 {
    let mut sum = 0u32;
    for i in 0..v.len() {
        for j in 0..v.len() - i {
            if v[at(j, v.len())] > v[at(j + 1, v.len())] {
                sum += 1;
                v[at(j, v.len())] = v[at(j + 1, v.len())];
            }
        }
    }
    sum
}
