fn main() {
    let (width, height, mut noise) = (1024usize, 768usize, 1u32);
    let sample = |i: usize| {
        noise = noise.wrapping_mul(1664525).wrapping_add(1013904223);
        ((i / 3 % width / 5 + i / 3 / width / 3 * (i % 3)) as u8).wrapping_add((noise >> 28) as u8)
    };
    let pixels: Vec<u8> = (0..width * height * 3).map(sample).collect();
    for i in 0..6 {
        let mut file = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut file, 60 + i * 7);
        encoder.set_progressive(i % 2 == 1);
        encoder.encode(&pixels, width as u16, height as u16, jpeg_encoder::ColorType::Rgb).unwrap();
        let decoded = jpeg_decoder::Decoder::new(&file[..]).decode().unwrap();
        println!("{} {}", file.len(), decoded.iter().map(|&byte| byte as u64).sum::<u64>());
    }
}
