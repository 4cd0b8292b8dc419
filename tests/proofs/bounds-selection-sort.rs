// The best index comes from an inner loop.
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
        let mut best = i;
        for j in i + 1..v.len() {
            if v[j] < v[best] {
                best = j
            }
        }
        sum ^= v[best];
        v[best] = v[i];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &mut [u32]) -> u32 {
    let mut sum = 0u32;
    for i in 0..v.len() {
        let mut best = i;
        for j in i + 1..v.len() {
            if v[at(j, v.len())] < v[at(best, v.len())] {
                best = j + 1
            }
        }
        sum ^= v[at(best, v.len())];
        v[at(best, v.len())] = v[at(i, v.len())];
    }
    sum
}
