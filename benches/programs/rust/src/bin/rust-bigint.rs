use num_bigint::{BigInt, BigUint};

/// The digits of pi, by a spigot.
fn pi(digits: usize) -> String {
    let (mut q, mut r, mut t, mut out) = (BigInt::from(1), BigInt::from(180), BigInt::from(60), String::new());
    for i in 2..digits as u64 + 2 {
        let u = 3 * (3 * i + 1) * (3 * i + 2);
        let y: BigInt = (&q * (27 * i - 12) + 5 * &r) / (5 * &t);
        out += &y.to_string();
        r = 10 * u * (&q * (5 * i - 2) + r - y * &t);
        q *= 10 * i * (2 * i - 1);
        t *= u;
    }
    out
}

fn main() {
    println!("{}", &pi(6000)[5960..]);
    let factorial: BigUint = (1..30000u32).map(BigUint::from).product();
    let decimal = factorial.to_string();
    println!("{} {}", &decimal[..40], decimal.parse::<BigUint>().unwrap() == factorial);
    println!("{}", (factorial.sqrt() ^ (&factorial >> 200000u32)).count_ones());
    let prime = (BigUint::from(1u8) << 2203u32) - 1u8;
    for base in 2..40u32 {
        println!("{:x}", BigUint::from(base).modpow(&(&prime / 7u8), &prime) % u64::MAX);
    }
}
