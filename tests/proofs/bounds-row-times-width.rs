// A cell of a grid lies within it, but the cell one row further on may not.
// gone: panic_bounds_check\(.*i64 (noundef )?%cells\.1
// stays: panic_bounds_check\(.*i64 (noundef )?%other\.1

#[unsafe(no_mangle)]
pub fn visit(cells: &[u8], width: usize, height: usize, see: fn(u8)) {
    if width.checked_mul(height) == Some(cells.len()) {
        for row in 0..height {
            for column in 0..width {
                see(cells[row * width + column]);
            }
        }
    }
}

#[unsafe(no_mangle)]
pub fn below(other: &[u8], width: usize, height: usize, row: usize, column: usize) -> u8 {
    if width.checked_mul(height) == Some(other.len()) && row <= height && column < width {
        other[row * width + column]
    } else {
        0
    }
}
