//! Machine code for which each function's back end is drawn at random, in a shared library. It needs LLVM's library.

use std::process::Command;

use midge_driver::Backend;
use midge_ir::{Global, Linkage, Module, Name, Op, Type};
use midge_toolchain::backend::{self, Choice, Llvm, Options};

use crate::agree::{Addresses, report};

pub fn compile(module: &Module, seed: u64, llvm: &Llvm) -> Result<Addresses, String> {
    let (mut module, mut options) = (module.clone(), Options::new(Backend::Mixed, llvm));
    options.choice = Choice::Random(seed);
    forward_reports(&mut module);
    // The module has stand-ins for functions of the C library, whose names mean something to LLVM's back end.
    for data in module.globals.values_mut().filter(|data| !data.is_declaration()) {
        data.name = Name::Text(format!("own.{}", data.name).as_bytes().into());
    }
    let catch = module.find_global(b"own.catch").unwrap();
    module.globals[catch].linkage = Linkage::External;
    let object = backend::compile(&mut module, &options).map_err(|error| error.to_string())?.object;

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("module.o"), object).unwrap();
    // The library's other needs are met by what the process has loaded.
    let words = [
        "-shared",
        "-Bsymbolic",
        "--eh-frame-hdr",
        "module.o",
        "-l:libm.so.6",
        "-l:libstdc++.so.6",
        "-o",
        "module.so",
    ];
    assert!(Command::new("ld").args(words).current_dir(&folder).status().unwrap().success());
    // SAFETY: the module has no constructors.
    let library = unsafe { libloading::Library::new(folder.path().join("module.so")) }
        .map_err(|it| format!("{it:?}"))?;
    // SAFETY: only the address is taken, and the library is kept.
    Ok(Box::new(move |function: Global| unsafe {
        *library.get(module.globals[function].name.bytes()).unwrap()
    }))
}

/// Defines `report` as a call of this process's, which the loader would not find.
fn forward_reports(module: &mut Module) {
    let sink = module.find_global(b"report").unwrap();
    let mut body = midge_ir::Function::new(module, sink);
    let (entry, address) = (body.create_block(), body.int(Type::I64, report as *const u8 as i64));
    let callee = body.append_op(entry, Op::cast(midge_ir::CastOp::IntToPtr, address), Type::POINTER);
    let (word, signature) = (body.params()[0], body.signature);
    let (kind, flags, operands) =
        (midge_ir::CallKind::Plain, midge_ir::Flags::empty(), body.create_list(&[word]));
    body.append_op(entry, Op::Call { kind, flags, callee, operands, signature }, Type::VOID);
    body.append_op(entry, Op::Return { value: None.into() }, Type::VOID);
    module.define(body);
}
