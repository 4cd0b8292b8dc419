// The write index trails the read index, and both start at one.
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
    let mut write = 1;
    for read in 1..v.len() {
        if v[read] != v[write - 1] {
            v[write] = v[read];
            write += 1;
        }
    }
    sum ^= write as u32;
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &mut [u32]) -> u32 {
    let mut sum = 0u32;
    let mut write = 2;
    for read in 1..v.len() {
        if v[at(read, v.len())] != v[at(write - 1, v.len())] {
            v[at(write, v.len())] = v[at(read, v.len())];
            write += 1;
        }
    }
    sum ^= write as u32;
    sum
}
