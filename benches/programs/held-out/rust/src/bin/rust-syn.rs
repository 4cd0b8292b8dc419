use quote::ToTokens;

const ITEMS: &str = r#"
#[derive(Debug)]
pub struct SNUMBER<'a, T: Clone + 'a> { a: &'a [T], b: Option<Vec<u8>> }
/// doc
impl<T> SNUMBER<'_, T> {
    fn f(&self, x: u32) -> Result<u32, ()> {
        let y = match x {
            0..=3 => x * NUMBER + 1,
            n if n > 9 => self.a.iter().map(|v| g(v, "s")).count() as u32,
            _ => return Err(())
        };
        for k in 0..y { if k % 2 == 0 && !h(k)? { break } }
        Ok(y)
    }
}
"#;

fn main() {
    let source: String = (0..400).map(|number| ITEMS.replace("NUMBER", &number.to_string())).collect();
    let length = |_| syn::parse_file(&source).unwrap().to_token_stream().to_string().len();
    println!("{}", (0..5).map(length).sum::<usize>());
}
