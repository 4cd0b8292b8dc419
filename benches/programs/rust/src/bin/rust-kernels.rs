//! Ten everyday loops, in safe and indexed Rust. None is inlined, and none knows its sizes.

#[path = "../text.rs"]
mod text;
use std::hint::black_box;
use std::time::Instant;

#[inline(never)]
fn heat(next: &mut [f32], now: &[f32], rate: f32) {
    let n = now.len();
    for i in 0..n {
        let left = if i == 0 { now[i] } else { now[i - 1] };
        let right = if i + 1 == n { now[i] } else { now[i + 1] };
        next[i] = now[i] + rate * (left - 2.0 * now[i] + right);
    }
}

#[inline(never)]
fn sharpen(out: &mut [u8], image: &[u8], width: usize, height: usize) {
    for y in 1..height - 1 {
        for x in 1..width - 1 {
            let at = y * width + x;
            let around =
                image[at - 1] as i32 + image[at + 1] as i32 + image[at - width] as i32 + image[at + width] as i32;
            out[at] = (5 * image[at] as i32 - around).clamp(0, 255) as u8;
        }
    }
}

#[inline(never)]
fn bgra_to_rgba(out: &mut [u8], bgra: &[u8], pixels: usize) {
    for i in 0..pixels {
        out[4 * i] = bgra[4 * i + 2];
        out[4 * i + 1] = bgra[4 * i + 1];
        out[4 * i + 2] = bgra[4 * i];
        out[4 * i + 3] = bgra[4 * i + 3];
    }
}

#[inline(never)]
fn adler(data: &[u8]) -> u32 {
    let (mut a, mut b) = (1u32, 0u32);
    for start in (0..data.len()).step_by(5552) {
        for i in start..data.len().min(start + 5552) {
            a += data[i] as u32;
            b += a;
        }
        (a, b) = (a % 65521, b % 65521);
    }
    b << 16 | a
}

#[inline(never)]
fn count_lines(text: &[u8]) -> usize {
    let mut lines = 0;
    for i in 0..text.len() {
        if text[i] == b'\n' {
            lines += 1;
        }
    }
    lines
}

#[inline(never)]
fn spread(values: &[i32]) -> i32 {
    let (mut least, mut most) = (values[0], values[0]);
    for i in 1..values.len() {
        least = least.min(values[i]);
        most = most.max(values[i]);
    }
    most - least
}

#[inline(never)]
fn matrix_product(c: &mut [f32], a: &[f32], b: &[f32], n: usize) {
    for i in 0..n {
        for k in 0..n {
            for j in 0..n {
                c[i * n + j] += a[i * n + k] * b[k * n + j];
            }
        }
    }
}

#[inline(never)]
fn histogram(counts: &mut [u32], data: &[u8]) {
    for i in 0..data.len() {
        counts[data[i] as usize] += 1;
    }
}

#[inline(never)]
fn upper_case(out: &mut [u8], text: &[u8]) {
    for i in 0..text.len() {
        out[i] = if text[i] >= b'a' && text[i] <= b'z' { text[i] - 32 } else { text[i] };
    }
}

#[inline(never)]
fn convolve(out: &mut [f32], signal: &[f32], taps: &[f32]) {
    for k in 0..taps.len() {
        for i in 0..signal.len() - taps.len() {
            out[i] += signal[i + k] * taps[k];
        }
    }
}

/// Times `kernel`, which works on an array of `size` zeros.
fn measure<T: Copy + Default + Into<f64>>(name: &str, size: usize, kernel: &dyn Fn(&mut [T])) {
    let (mut out, mut best) = (vec![T::default(); size], u128::MAX);
    for _ in 0..200 {
        let start = Instant::now();
        for _ in 0..8 {
            black_box(kernel)(black_box(&mut out));
        }
        best = best.min(start.elapsed().as_nanos());
    }
    let sum = out.iter().fold(0u64, |sum, &x| sum.rotate_left(7).wrapping_add(x.into().to_bits()));
    println!("{name} {sum:x} {}", best / 8);
}

fn main() {
    let side = black_box(100);
    let n = side * side;
    let text = text::make_text(4 * n).into_bytes();
    let floats: Vec<f32> = text.iter().map(|&byte| byte as f32).collect();
    let ints: Vec<i32> = text.windows(2).map(|pair| pair[0] as i32 * 999 - pair[1] as i32).collect();
    measure("heat", n / 4, &|out| heat(out, &floats[..n / 4], black_box(0.1)));
    measure("sharpen", n, &|out| sharpen(out, &text, side, black_box(side)));
    measure("bgra-to-rgba", n, &|out| bgra_to_rgba(out, &text, n / 4));
    measure("adler", 1, &|out| out[0] = adler(&text[..n]));
    measure("count-lines", 1, &|out| out[0] = count_lines(&text[..n]) as u32);
    measure("spread", 1, &|out| out[0] = spread(&ints[..n]));
    measure("matrix-product", n, &|out| matrix_product(out, &floats, &floats[n..], side / 2));
    measure("histogram", 256, &|out| histogram(out, &text[..n]));
    measure("upper-case", n, &|out| upper_case(out, &text[..n]));
    measure("convolve", n, &|out| convolve(out, &floats[..n / 4], &floats[n..n + side / 10]));
}
