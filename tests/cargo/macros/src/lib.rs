#[proc_macro]
pub fn ten(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    "10".parse().unwrap()
}
