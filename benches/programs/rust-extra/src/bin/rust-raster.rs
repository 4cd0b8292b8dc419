#[path = "../random.rs"]
mod random;
use tiny_skia::*;

fn main() {
    let mut random = random::Random(1);
    for _ in 0..4 {
        let mut canvas = Pixmap::new(512, 512).unwrap();
        canvas.fill(Color::WHITE);
        for shape in 0..400 {
            let [x, y, a, b, c, d] =
                [400, 400, 150, 150, 150, 150].map(|limit| random.below(limit) as f32 + 1.5);
            let [from, to] = [(); 2].map(|_| {
                let [red, green, blue] = [(); 3].map(|_| random.below(256) as u8);
                Color::from_rgba8(red, green, blue, 180)
            });
            let mut path = PathBuilder::new();
            path.move_to(0.0, 0.0);
            path.cubic_to(a, -b, c, d, b, a);
            path.quad_to(-d, c, 0.0, b);
            path.close();
            path.push_circle(c, d, a / 4.0);
            let path = path.finish().unwrap();
            let mut paint = Paint::default();
            paint.set_color(from);
            if shape % 3 == 0 {
                let stops = vec![GradientStop::new(0.0, from), GradientStop::new(1.0, to)];
                let end = Point::from_xy(a, b);
                paint.shader =
                    LinearGradient::new(Point::zero(), end, stops, SpreadMode::Pad, Transform::identity())
                        .unwrap();
            }
            let place = Transform::from_translate(x, y);
            if shape % 2 == 0 {
                canvas.fill_path(&path, &paint, FillRule::EvenOdd, place, None);
            } else {
                let dash = if shape % 8 == 1 { StrokeDash::new(vec![12.0, 6.0], 0.0) } else { None };
                let stroke = Stroke {
                    width: (shape % 7) as f32,
                    line_join: LineJoin::Round,
                    dash,
                    ..Stroke::default()
                };
                canvas.stroke_path(&path, &paint, &stroke, place, None);
            }
        }
        println!(
            "{:x}",
            canvas.data().iter().fold(0u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()))
        );
    }
}
