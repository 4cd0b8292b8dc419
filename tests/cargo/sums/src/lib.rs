/// ```
/// assert_eq!(sums::total(&[2, 3]), 5);
/// ```
#[inline(never)]
pub fn total(numbers: &[u32]) -> u32 {
    numbers.iter().map(|&number| through_assembly(number)).sum()
}

#[inline(never)]
fn through_assembly(mut number: u32) -> u32 {
    unsafe { std::arch::asm!("nop /* {0:e} */", inout(reg) number) };
    number
}

#[inline(never)]
pub fn pick(numbers: &[u32], at: usize) -> u32 {
    numbers[at]
}

#[unsafe(no_mangle)]
pub extern "C" fn triangle(last: u32) -> u32 {
    total(&Vec::from_iter(1..=last))
}

#[test]
#[should_panic(expected = "out of bounds")]
fn a_check_that_can_fail_stays() {
    pick(&[1], std::hint::black_box(1));
}
