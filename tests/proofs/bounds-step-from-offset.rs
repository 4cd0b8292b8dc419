// A stepped range that starts anywhere stays below its end.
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
pub fn proved(v: &[u32], from: usize) -> u32 {
    let mut sum = 0u32;
    for i in (from..v.len()).step_by(4) {
        sum ^= v[i];
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &[u32], from: usize) -> u32 {
    let mut sum = 0u32;
    for i in (from..v.len()).step_by(4) {
        sum ^= v[at(i + 1, v.len())];
    }
    sum
}
