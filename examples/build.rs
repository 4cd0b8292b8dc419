//! Joins the Rust blocks of the tutorial into one program, as its reader does.

fn main() -> std::io::Result<()> {
    // A link to the page in `docs`, so that a package of this folder has it too.
    const TUTORIAL: &str = "tutorial.md";
    println!("cargo::rerun-if-changed={TUTORIAL}");
    let text = std::fs::read_to_string(TUTORIAL)?;
    let program: String =
        text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix("rust")).collect();
    let folder = std::env::var_os("OUT_DIR").expect("Cargo names a folder for what is generated");
    std::fs::write(std::path::Path::new(&folder).join("tutorial.rs"), program)
}
