//! What cannot be compiled is named, along with the function that needs it.

use midge_cranelift::{Error, Processor, object_file};

use crate::read;

#[test]
fn each_refusal_names_the_feature_and_the_function() {
    let declarations = "declare void @g(ptr)
        declare i64 @llvm.x86.rdtsc()
        declare void @forbidden() \"dontcall-error\"=\"no\"
        declare void @llvm.trap()
        declare i32 @llvm.sin.i32(i32)
        declare i32 @personality(...)";
    for (body, feature) in [
        (r#"call void asm "nop", ""()"#, "inline assembly"),
        (r#"call i64 asm "", "={rsp}"()"#, "inline assembly"),
        ("call i64 @llvm.x86.rdtsc()", "the intrinsic `llvm.x86.rdtsc`"),
        ("call void @forbidden()", "a call of a function marked `dontcall-error` (`no`)"),
        (r#"call void %p() [ "kcfi"(i32 1) ]"#, "the operand bundle `kcfi`"),
        (r#"call void %p() "unheard-of""#, "`unheard-of`"),
        (r#"call void @llvm.trap() "trap-func-name"="stop""#, "`trap-func-name`"),
        ("call inreg i32 %p()", "`inreg`"),
        ("call i32 @llvm.sin.i32(i32 1)", "the intrinsic `llvm.sin.i32`"),
        ("call win64cc void %p()", "the calling convention `win64cc`"),
        ("call void %p(ptr nest %p)", "`nest`"),
        ("load <vscale x 4 x i32>, ptr %p", "a scalable vector"),
        ("load ptr addrspace(1), ptr %p", "the type `ptr addrspace(1)`"),
        ("load bfloat, ptr %p", "the type `bfloat`"),
        ("load [100000 x i8], ptr %p", "a value with more than 4096 members"),
        ("%x = load i256, ptr %p\n udiv i256 %x, %x", "`udiv` with more than 128 bits"),
        ("alloca [3000000000 x i8]", "a stack frame of more than 1 GiB"),
        (
            "invoke void @g(ptr %p) to label %next unwind label %pad\npad:\n landingpad i8 cleanup\n unreachable\nnext:",
            "an exception that is not `{ ptr, i32 }`",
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
            r#"target triple = "riscv64-unknown-linux-gnu""#,
            "the module: the target `riscv64-unknown-linux-gnu`",
        ),
        (r#"module asm "nop""#, "the module: module-level assembly"),
        (
            "@v = global i32 ptrtoint (ptr @v to i32)",
            "@v: an initial value that is neither an address nor the distance to one from the variable itself",
        ),
        (r#"@v = global i8 1, code_model "large""#, "@v: the property `code_model`"),
        (r#"@v = global i8 1, section ".bss.v""#, "@v: an initial value in a section of zeros"),
        ("$v = comdat largest\n@v = global i8 1, comdat", "@v: the comdat selection `largest`"),
        ("@v = global i8 1, !exclude !{}", "@v: the metadata `exclude`"),
        (
            "!llvm.module.flags = !{!0}\n!0 = !{i32 4, !\"function_return_thunk_extern\", i32 1}",
            "the module: the module flag `function_return_thunk_extern`",
        ),
    ] {
        let error = object_file(&read(text), Processor::Portable).unwrap_err();
        assert_eq!(error.to_string(), format!("cannot compile {message} is not supported"));
    }
}

const X86: &str = "target triple = \"x86_64-unknown-linux-gnu\"\n";

fn with_attributes(attributes: &str) -> Result<Vec<u8>, Error> {
    let text = format!("{X86}define <8 x float> @f(<8 x float> %x) {attributes} {{\n ret <8 x float> %x\n}}");
    object_file(&read(&text), Processor::Portable)
}

#[test]
fn a_request_that_is_not_honoured_is_refused() {
    for (attributes, feature) in [
        ("sanitize_address", "`sanitize_address`"),
        ("speculative_load_hardening", "`speculative_load_hardening`"),
        ("alignstack(32)", "`alignstack`"),
        (r#""stackrealign""#, "`stackrealign`"),
        (r#""instrument-function-entry-inlined"="unheard_of""#, "`instrument-function-entry-inlined`"),
        (r#""zero-call-used-regs"="all""#, "`zero-call-used-regs`"),
        (r#""probe-stack"="probe""#, "`probe-stack`"),
        (
            r#""target-features"="+sse,+retpoline-indirect-calls""#,
            "the target feature `+retpoline-indirect-calls`",
        ),
        (r#""target-features"="+sse2,-sse2""#, "the target feature `-sse2`"),
        (r#""target-features"="+avx2""#, "passing a vector of more than 128 bits in an AVX register"),
        (r#""target-cpu"="haswell""#, "passing a vector of more than 128 bits in an AVX register"),
    ] {
        let error = with_attributes(attributes).unwrap_err();
        assert_eq!(error.to_string(), format!("cannot compile @f: {feature} is not supported"));
    }
    with_attributes(r#"uwtable "zero-call-used-regs"="skip" "target-features"="-sse2,+sse2,+aes,-avx""#)
        .unwrap();
}

#[test]
fn a_convention_that_preserves_more_is_refused_only_if_other_code_could_rely_on_it() {
    let with_callee = |callee: &str| {
        let text = format!("{callee}\ndefine void @g() {{\n call preserve_mostcc void @f()\n ret void\n}}");
        object_file(&read(&text), Processor::Portable)
    };
    with_callee("declare preserve_mostcc void @f()").unwrap();
    with_callee("define internal preserve_mostcc void @f() { ret void }").unwrap();
    let error = with_callee("define preserve_mostcc void @f() { ret void }").unwrap_err();
    assert_eq!(
        error.to_string(),
        "cannot compile @f: the calling convention `preserve_mostcc` is not supported"
    );
}

#[test]
fn a_wide_vector_under_avx_is_refused_on_both_sides_of_a_call() {
    for text in [
        "define fastcc void @f(<8 x i32> %x) #0 { ret void }",
        "define void @f(ptr %p) #0 {\n call fastcc void %p(<32 x i1> zeroinitializer)\n ret void\n}",
    ] {
        let module = read(&format!("{X86}{text}\nattributes #0 = {{ \"target-features\"=\"+avx2\" }}"));
        let error = object_file(&module, Processor::Portable).unwrap_err();
        assert!(error.to_string().contains("in an AVX register"), "{error}");
    }
}

#[test]
fn every_kind_of_obstacle_is_listed_once() {
    let module = read(
        r#"module asm "nop"
        @v = global i8 1, partition "p"
        define void @f() safestack {
          call void asm "nop", ""()
          call i64 @llvm.x86.rdtsc()
          ret void
        }
        define void @g() {
          call void asm "nop", ""()
          ret void
        }
        declare i64 @llvm.x86.rdtsc()"#,
    );
    let message = object_file(&module, Processor::Portable).unwrap_err().to_string();
    let expected = [
        "module-level assembly",
        "@f: `safestack`",
        "@f: inline assembly",
        "@f: the intrinsic",
        "@v: the property",
    ];
    assert_eq!(message.lines().count(), expected.len(), "{message}");
    assert!(message.lines().zip(expected).all(|(line, part)| line.contains(part)), "{message}");
}
