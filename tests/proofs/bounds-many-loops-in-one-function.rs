// Each of several loops in one function gets its proof.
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
pub fn proved(v: &mut [u32], key: u32) -> u32 {
    let mut sum = 0u32;
    for i in 1..v.len() {
        let mut j = i;
        while j > 0 && v[j - 1] > v[j] {
            v[j] = v[j - 1];
            j -= 1;
        }
    }
    let (mut low, mut high) = (0, v.len());
    while low < high {
        let middle = (low + high) / 2;
        if v[middle] < key { low = middle + 1 } else { high = middle }
    }
    let mut store = 0;
    for i in 0..v.len() {
        if v[i] < key {
            v[store] = v[i];
            store += 1;
        }
    }
    let (mut a, mut b) = (0, v.len());
    while a < b && v[a] == 0 {
        a += 1
    }
    while b > a && v[b - 1] == 0 {
        b -= 1
    }
    for i in 0..v.len() / 2 {
        sum ^= v[2 * i + 1] ^ v[v.len() - 1 - i];
    }
    for i in (0..v.len()).step_by(5) {
        sum ^= v[i];
    }
    let mut best = 0;
    for i in 1..v.len() {
        if v[i] > v[best] {
            best = i
        }
    }
    for i in 0..low {
        sum ^= v[i];
    }
    sum ^= (store + b + best) as u32;
    sum
}

#[unsafe(no_mangle)]
pub fn twin(v: &mut [u32], key: u32) -> u32 {
    let mut sum = 0u32;
    for i in 1..v.len() {
        let mut j = i;
        while j > 0 && v[at(j - 1, v.len())] > v[at(j, v.len())] {
            v[at(j, v.len())] = v[at(j - 1, v.len())];
            j -= 1;
        }
    }
    let (mut low, mut high) = (0, v.len());
    while low < high {
        let middle = (low + high) / 2;
        if v[at(middle, v.len())] < key { low = middle + 1 } else { high = middle }
    }
    let mut store = 0;
    for i in 0..v.len() {
        if v[at(i, v.len())] < key {
            v[at(store, v.len())] = v[at(i, v.len())];
            store += 1;
        }
    }
    let (mut a, mut b) = (0, v.len());
    while a < b && v[at(a, v.len())] == 0 {
        a += 1
    }
    while b > a && v[at(b - 1, v.len())] == 0 {
        b -= 1
    }
    for i in 0..v.len() / 2 {
        sum ^= v[at(2 * i + 1, v.len())] ^ v[at(v.len() - 1 - i, v.len())];
    }
    for i in (0..v.len()).step_by(5) {
        sum ^= v[at(i, v.len())];
    }
    let mut best = 0;
    for i in 1..v.len() {
        if v[at(i, v.len())] > v[at(best, v.len())] {
            best = i
        }
    }
    for i in 0..=low {
        sum ^= v[at(i, v.len())];
    }
    sum ^= (store + b + best) as u32;
    sum
}
