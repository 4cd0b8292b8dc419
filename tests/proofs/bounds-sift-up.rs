// A parent is below its child.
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
pub fn proved(v: &mut [u32], mut i: usize) -> u32 {
    let mut sum = 0u32;
    if i >= v.len() {
        return 0;
    }
    while i > 0 {
        let parent = (i - 1) / 2;
        if v[parent] >= v[i] {
            break;
        }
        v[i] = v[parent];
        sum += 1;
        i = parent;
    }
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &mut [u32], mut i: usize) -> u32 {
    let mut sum = 0u32;
    if i > v.len() {
        return 0;
    }
    while i > 0 {
        let parent = (i - 1) / 2;
        if v[at(parent, v.len())] >= v[at(i, v.len())] {
            break;
        }
        v[at(i, v.len())] = v[at(parent, v.len())];
        sum += 1;
        i = parent;
    }
    sum
}
