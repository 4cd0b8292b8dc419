unsafe extern "C" {
    safe fn twice(x: i32) -> i32;
}

fn main() {
    let numbers: Vec<u32> = (1..=macros::ten!()).collect();
    let total = sums::total(&numbers);
    println!("{} {}", twice(total as i32), cfg!(flagged));
    if std::env::args().len() > 1 {
        sums::pick(&numbers, 10);
    }
}
