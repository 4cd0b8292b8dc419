// Pushing never makes the length wrap, so the indices below the first length stay valid.
// gone: (call|invoke) .*panic_bounds_check

#[unsafe(no_mangle)]
pub fn append_gaps(marks: &mut Vec<u32>) {
    let count = marks.len();
    for i in 1..count {
        let gap = marks[i].wrapping_sub(marks[i - 1]);
        marks.push(gap);
    }
}
