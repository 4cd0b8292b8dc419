//! `midge-llvm`: reads LLVM's text, looks at the module, and prints it again.

fn main() -> anyhow::Result<()> {
    let module = midge_llvm::read(include_bytes!("../squares.ll"))?;
    for function in module.functions() {
        println!("; @{} has {} blocks", module.globals[function.global()].name, function.blocks().count());
    }
    let text = midge_llvm::to_string(&module);
    print!("{text}");
    assert_eq!(midge_llvm::to_string(&midge_llvm::read(text.as_bytes())?), text);
    Ok(())
}
