//! What comes out for what goes in.

use expect_test::expect_file;

use crate::{SAMPLES, large_module, on_threads, read, round_trip};

#[test]
fn samples_print_as_expected_and_then_never_change() {
    for (name, text) in SAMPLES {
        let printed = round_trip(text);
        expect_file![format!("snapshots/{name}.out.ll")].assert_eq(&printed);
        assert_eq!(round_trip(&printed), printed, "{name}");
    }
}

#[test]
fn layout_does_not_matter() {
    for (name, text) in SAMPLES {
        let (_, code) = text.split_once('\n').expect("a sample starts with a comment");
        let variants = [
            text.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{text}").into_bytes(),
            code.replace('\n', " ").into_bytes(),
            code.replace(", ", "\n,\t/* } \" @ ; */\n").into_bytes(),
            code.replace('\n', " ; } \" /* @f {\n").into_bytes(),
            [b"; \xff\xfe\n", code.trim_end().as_bytes()].concat(),
        ];
        for (number, variant) in variants.iter().enumerate() {
            assert_eq!(round_trip(variant), round_trip(text), "variant {number} of {name}");
        }
    }
}

#[test]
fn the_number_of_threads_does_not_matter() {
    let text = large_module();
    let alone = on_threads(1, || round_trip(&text));
    assert_eq!(alone.matches("define ").count(), 3000);
    for count in [2, 5] {
        assert!(on_threads(count, || round_trip(&text)) == alone, "{count} threads");
    }
}

#[test]
fn unnamed_things_take_the_next_number() {
    let printed =
        round_trip("define i8 @f(i8, i8 %4) { add i8 %0, %4 br label %4000000000 4000000000: ret i8 %6 }");
    assert!(
        printed.ends_with("(i8 %0, i8 %1) {\n  %3 = add i8 %0, %1\n  br label %4\n\n4:\n  ret i8 %3\n}\n"),
        "{printed}"
    );
}

#[test]
fn a_comdat_may_have_an_empty_name() {
    let text = "$\"\" = comdat any\n\n@g = global i8 0, comdat($\"\")\n";
    assert!(round_trip(text).ends_with(text));
}

#[test]
fn an_intrinsic_that_only_metadata_names_is_declared() {
    let printed = round_trip("declare void @llvm.assume(i1) !n = !{!0} !0 = !{ptr @llvm.assume}");
    assert!(printed.ends_with("declare void @llvm.assume(i1)\n"), "{printed}");
}

#[test]
fn a_missing_layout_is_the_triple_s() {
    let pointer_bits = |text: &str| read(text).types.layout().pointer(0).bits;
    assert_eq!(pointer_bits("target triple = \"wasm32-unknown-unknown\""), 32);
    assert_eq!(pointer_bits("target triple = \"arm64-apple-macosx\""), 64);
    assert_eq!(pointer_bits("target triple = \"wasm32\" target datalayout = \"p:16:16\""), 16);
    assert!(round_trip("").starts_with("target datalayout = \"e"));
}

/// Damaged samples are either refused, or printed in a form that can be read.
#[test]
fn damage_never_causes_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let rounds = std::env::var("MIDGE_MUTATIONS").map_or(4000, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        let mut sample = || SAMPLES[random.usize(..SAMPLES.len())].1.as_bytes();
        let (mut text, donor) = (sample().to_vec(), sample());
        for _ in 0..random.usize(1..3) {
            let (at, from) = (random.usize(..text.len() - 8), random.usize(..donor.len() - 8));
            text.splice(at..at + random.usize(..8), donor[from..from + random.usize(..8)].iter().copied());
        }
        if random.u8(..8) == 0 {
            text.truncate(random.usize(..text.len()));
        }
        match midge_llvm::read(&text).map(|module| midge_llvm::to_string(&module)) {
            Ok(printed) => assert_eq!(midge_llvm::read(printed.as_bytes()).err(), None, "{printed}"),
            Err(error) => assert!(text.get(error.span).is_some()),
        }
    }
}

#[test]
fn attributes_and_conventions_keep_their_arguments() {
    let spellings = [
        ("void @f(ptr nocapture)", "void @f(ptr captures(none))"),
        ("void @f(ptr captures(ret: address,provenance))", "void @f(ptr captures(ret: address, provenance))"),
        (
            "void @f(ptr captures(read_provenance, address_is_null, ret: none))",
            "void @f(ptr captures(address_is_null, read_provenance, ret: none))",
        ),
        ("void @f(ptr initializes((-4,0),(8,12)))", "void @f(ptr initializes((-4, 0), (8, 12)))"),
        ("void @f(ptr dereferenceable_or_null(8))", "void @f(ptr dereferenceable_or_null(8))"),
        ("void @f(float nofpclass(pinf qnan snan))", "void @f(float nofpclass(nan pinf))"),
        ("void @f(float nofpclass(96))", "void @f(float nofpclass(zero))"),
        (
            "ptr @f(i64, i64) allocsize(0,1) allockind(\"zeroed,alloc\")",
            "ptr @f(i64, i64) allockind(\"alloc,zeroed\") allocsize(0, 1)",
        ),
        ("void @f() uwtable(async) vscale_range(2)", "void @f() uwtable vscale_range(2, 2)"),
        (
            "void @f() #0 attributes #0 = { uwtable(sync) alignstack=32 }",
            "void @f() alignstack(32) uwtable(sync)",
        ),
        ("cc 9 void @f()", "coldcc void @f()"),
        ("cc11 void @f()", "cc11 void @f()"),
        ("riscv_vls_cc(64) void @f()", "riscv_vls_cc(64) void @f()"),
    ];
    for (written, printed) in spellings {
        let text = round_trip(format!("declare {written}"));
        assert!(text.ends_with(&format!("declare {printed}\n")), "{text}");
    }
}

#[test]
fn debug_nodes_keep_what_is_not_known() {
    let text = r#"!n = !{!0}
!0 = !DIFuture(name: "x", shade: !1, isNew: true, flags: DIFlagPublic | DIFlagNew)
!1 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, colour: -1, types: null)
"#;
    assert!(round_trip(text).ends_with(text), "{}", round_trip(text));
}
