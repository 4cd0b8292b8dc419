//! The machine that `midge build` compiles for.

use std::ffi::OsString;

use midge_ir::Module;

use crate::failure::Failure;

fn architecture(triple: &[u8]) -> &[u8] {
    triple.split(|&byte| byte == b'-').next().unwrap_or_default()
}

/// Reads the value of `--target`.
pub fn parse(triple: &str) -> Result<String, String> {
    match midge_cranelift::serves(triple) {
        true => Ok(triple.into()),
        false => Err("expected a triple for x86-64 or AArch64 Linux, such as aarch64-linux-gnu".into()),
    }
}

/// Makes `module`, which is called `name`, one for `triple`. A front end has already applied the ABI of any triple that it names.
pub fn set(module: &mut Module, triple: &str, name: &str) -> Result<(), Failure> {
    let own = module.triple.as_deref().unwrap_or_default();
    if !own.is_empty()
        && (architecture(own) != architecture(triple.as_bytes()) || !module.triple_has("linux"))
    {
        let own = own.escape_ascii();
        return Err(Failure::input(format_args!(
            "{name} is for `{own}`, so give the front end the target `{triple}` too"
        )));
    }
    module.triple = Some(triple.as_bytes().into());
    Ok(())
}

/// The C compiler that links `module`: this machine's own, or else GCC's cross compiler.
pub fn linker(module: &Module) -> OsString {
    match String::from_utf8_lossy(architecture(module.triple.as_deref().unwrap_or_default())) {
        name if name.is_empty() || name == std::env::consts::ARCH => "cc".into(),
        name => format!("{name}-linux-gnu-gcc").into(),
    }
}
