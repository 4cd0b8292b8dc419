//! What cannot be compiled is named, along with the function that needs it.

use midge_cranelift::{Processor, object_file};

use crate::read;

#[test]
fn each_refusal_names_the_feature_and_the_function() {
    let declarations = "declare void @g(ptr)
        declare void @llvm.x86.sse2.pause()
        declare i32 @llvm.sin.i32(i32)
        declare i32 @personality(...)";
    for (body, feature) in [
        (r#"call void asm "nop", ""()"#, "inline assembly"),
        ("call void @llvm.x86.sse2.pause()", "the intrinsic `llvm.x86.sse2.pause`"),
        ("call i32 @llvm.sin.i32(i32 1)", "the intrinsic `llvm.sin.i32`"),
        ("musttail call void @g(ptr %p)", "`musttail`"),
        ("call win64cc void %p()", "the calling convention `win64cc`"),
        ("call void %p(ptr nest %p)", "`nest`"),
        ("load <vscale x 4 x i32>, ptr %p", "a scalable vector"),
        ("load ptr addrspace(1), ptr %p", "the type `ptr addrspace(1)`"),
        ("load bfloat, ptr %p", "the type `bfloat`"),
        ("load [100000 x i8], ptr %p", "a value with more than 4096 members"),
        ("%x = load i256, ptr %p\n udiv i256 %x, %x", "`udiv` with more than 128 bits"),
        ("alloca [3000000000 x i8]", "a stack frame of more than 1 GiB"),
        (
            "invoke void @g(ptr %p) to label %next unwind label %pad\npad:\n landingpad { ptr, i32 } cleanup\n unreachable\nnext:",
            "unwinding (`invoke`)",
        ),
    ] {
        let text = format!(
            "{declarations}\ndefine void @f(ptr %p) personality ptr @personality {{\n{body}\n ret void\n}}"
        );
        let error = object_file(&read(&text), Processor::Portable).unwrap_err();
        assert_eq!(error.to_string(), format!("cannot compile @f: {feature} is not supported"));
    }
}

#[test]
fn so_do_those_of_variables_and_modules() {
    for (text, message) in [
        (
            r#"target triple = "aarch64-unknown-linux-gnu""#,
            "the module: the target `aarch64-unknown-linux-gnu`",
        ),
        (r#"module asm "nop""#, "the module: module-level assembly"),
        (
            "@v = global i32 ptrtoint (ptr @v to i32)",
            "@v: an initial value that is more than an address plus a number",
        ),
        ("@i = ifunc void (), ptr @r\ndefine ptr @r() {\n ret ptr null\n}", "@i: `ifunc`"),
    ] {
        let error = object_file(&read(text), Processor::Portable).unwrap_err();
        assert_eq!(error.to_string(), format!("cannot compile {message} is not supported"));
    }
}
