// Three cursors keep their order.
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
pub fn proved(v: &mut [u32], pivot: u32) -> u32 {
    let mut sum = 0u32;
    let (mut low, mut i, mut high) = (0, 0, v.len());
    while i < high {
        let x = v[i];
        if x < pivot {
            v[i] = v[low];
            v[low] = x;
            low += 1;
            i += 1;
        } else if x > pivot {
            high -= 1;
            v[i] = v[high];
            v[high] = x;
        } else {
            i += 1
        }
    }
    sum ^= low as u32;
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &mut [u32], pivot: u32) -> u32 {
    let mut sum = 0u32;
    let (mut low, mut i, mut high) = (1, 0, v.len());
    while i < high {
        let x = v[at(i, v.len())];
        if x < pivot {
            v[at(i, v.len())] = v[at(low, v.len())];
            v[at(low, v.len())] = x;
            low += 1;
            i += 1;
        } else if x > pivot {
            high -= 1;
            v[at(i, v.len())] = v[at(high, v.len())];
            v[at(high, v.len())] = x;
        } else {
            i += 1
        }
    }
    sum ^= low as u32;
    sum
}
