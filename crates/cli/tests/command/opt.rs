//! The options of `midge opt`.

use std::collections::HashSet;
use std::fs::File;

use crate::{EXAMPLE, Folder, Run, large_module};

#[test]
fn the_example_is_optimised() {
    let output = Folder::with(EXAMPLE).midge("opt in.ll").printed();
    assert!(!output.contains("alloca") && !output.contains("@square("), "{output}");
    assert!(output.contains("i32 144"), "{output}");
}

#[test]
fn files_and_standard_streams_give_the_same() {
    let folder = Folder::with(EXAMPLE);
    assert_eq!(folder.midge("opt in.ll -o out.ll").printed(), "");
    for arguments in ["opt", "opt -", "opt - -o -"] {
        let run = Run::of(folder.command(arguments).stdin(File::open(folder.path("in.ll")).unwrap()));
        assert_eq!(run.printed(), folder.read("out.ll"));
    }
}

#[test]
fn the_options_of_llvms_opt_are_accepted() {
    let folder = Folder::with(EXAMPLE);
    let output = |options| folder.midge(&format!("opt {options} in.ll")).printed();
    for options in [
        "-O2 -S",
        "-O3",
        "--O2",
        "-O0 -O2",
        "--verify-each",
        "-verify-each -stats -time-passes",
        "--validate",
        "-passes=default<O2>",
        "-p module(default<O3>),verify",
        "-j2",
    ] {
        assert_eq!(output(options), output(""), "{options}");
    }
    assert!(output("-O0").contains("alloca"));
    assert!(!output("-O1").contains("alloca"));
}

#[test]
fn llvms_passes_map_to_midges_or_are_refused() {
    let folder = Folder::with(EXAMPLE);
    let output = |options| folder.midge(&format!("opt {options} in.ll")).printed();
    assert_eq!(output("-passes=function(mem2reg,instsimplify)"), output("--passes mem2reg,simplify"));
    let twice = output("-passes=mem2reg,default<O1>,instcombine -stats");
    assert!(!twice.contains("@square(") && twice.contains("i32 144"), "{twice}");
    folder.midge("opt -passes=sroa,mergefunc in.ll").assert_fails(2, &["`mergefunc`", "LLVM"]);
    folder.midge("opt -opt-bisect-limit=3 in.ll").assert_fails(2, &["opt-bisect-limit"]);
}

#[test]
fn a_disabled_pass_does_not_run_nor_share_a_cache() {
    let folder = Folder::with(EXAMPLE);
    let calls_square = |options| folder.midge(&format!("opt {options} in.ll")).printed().contains("@square(");
    assert!(!calls_square("--cache cache"));
    assert!(calls_square("--cache cache --disable-passes inline,licm"));
    folder.midge("opt --disable-passes inlined in.ll").assert_fails(2, &["`inlined`"]);
}

#[test]
fn lowering_constant_intrinsics_answers_object_sizes_too() {
    let folder = Folder::with(
        "define i64 @f(ptr %p) {
           %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
           ret i64 %size
         }",
    );
    let output = folder.midge("opt -passes=lower-constant-intrinsics in.ll").printed();
    assert!(output.contains("ret i64 -1"), "{output}");
}

#[test]
fn output_can_be_disabled() {
    let folder = Folder::with(EXAMPLE);
    assert_eq!(folder.midge("opt -disable-output in.ll").printed(), "");
    assert!(folder.midge("opt -disable-output -o out.ll --trace - in.ll").printed().contains("traceEvents"));
    assert!(!folder.path("out.ll").exists());
    Folder::with("define").midge("opt -disable-output in.ll").assert_fails(1, &["in.ll"]);
}

#[test]
fn debug_information_can_be_stripped() {
    let folder = Folder::with(
        r#"@v = global i32 0, !dbg !5
        define void @f(i32 %x) !dbg !3 {
          br label %loop
        loop:
            #dbg_value(i32 %x, !8, !DIExpression(), !4)
          store volatile i32 %x, ptr @v, !dbg !4, !nontemporal !11
          br label %loop, !dbg !4, !llvm.loop !9
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: "a.c", directory: "")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
        !4 = !DILocation(line: 1, scope: !3)
        !5 = !DIGlobalVariableExpression(var: !6, expr: !DIExpression())
        !6 = distinct !DIGlobalVariable(name: "v", type: !7)
        !7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
        !8 = !DILocalVariable(name: "x", scope: !3)
        !9 = distinct !{!9, !4, !10}
        !10 = !{!"llvm.loop.unroll.disable"}
        !11 = !{i32 1}"#,
    );
    assert!(folder.midge("opt -O0 in.ll").printed().contains("#dbg_value"));
    let output = folder.midge("opt -O0 -strip-debug in.ll").printed();
    assert!(!output.contains("dbg") && !output.contains("!DI"), "{output}");
    assert!(output.contains("unroll.disable") && output.contains("!nontemporal"), "{output}");
}

#[test]
fn the_levels_for_size_mark_each_function_but_those_left_alone() {
    let folder = Folder::with(format!("{EXAMPLE}define void @alone() noinline optnone {{ ret void }}"));
    let output = |options| folder.midge(&format!("opt {options} -verify-each in.ll")).printed();
    assert!(output("-Os").contains("optsize") && !output("-Os").contains("minsize"));
    assert!(output("-Oz").contains("minsize"));
    assert_eq!(output("-passes=default<Oz>"), output("-Oz"));
}

#[test]
fn no_passes_only_reads_and_prints() {
    let once = Folder::with(EXAMPLE).midge("opt --passes none in.ll").printed();
    assert_eq!(once.matches("alloca").count(), 4);
    assert_eq!(Folder::with(&once).midge("opt --passes none in.ll").printed(), once);
}

#[test]
fn every_listed_pass_runs_alone_and_keeps_the_meaning() {
    let folder = Folder::with(EXAMPLE);
    let list = folder.midge("passes").printed();
    assert!(list.lines().count() > 1);
    for name in list.lines().map(|line| line.split_once("  ").unwrap().0) {
        folder.midge(&format!("opt --passes {name} --verify-each in.ll -o out.ll")).printed();
        assert_eq!(folder.midge("run --interpret --fuel 100000 out.ll").printed(), "144 385\n", "{name}");
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let folder = Folder::with(large_module());
    for options in ["", "--bisect 2000"] {
        let output = |jobs| folder.midge(&format!("opt in.ll {options} --jobs {jobs}")).printed();
        let alone = output(1);
        assert!(output(2) == alone && output(16) == alone, "{options}");
    }
}

#[test]
fn bisecting_runs_from_nothing_to_everything() {
    let folder = Folder::with(EXAMPLE);
    let output = |options: &str| folder.midge(&format!("opt {options} in.ll")).printed();
    assert_eq!(output("--bisect 0"), output("--passes none"));
    assert_eq!(output("--bisect 100000"), output(""));
    let stages: HashSet<_> = (0..40).map(|runs| output(&format!("--bisect {runs}"))).collect();
    assert!(stages.len() > 2, "{stages:#?}");
}

#[test]
fn reports_go_to_standard_error() {
    let folder = Folder::with(EXAMPLE);
    let (timed, counted) = (folder.midge("opt in.ll --time-passes"), folder.midge("opt in.ll --stats"));
    for name in ["sroa", "read", "print"] {
        assert!(timed.stderr.contains(&format!("\n{name} ")), "no {name} in:\n{}", timed.stderr);
    }
    let count = |line: &str| line.split_whitespace().next().unwrap().parse::<u64>().unwrap();
    assert!(counted.stderr.lines().map(count).sum::<u64>() > 0);
    assert_eq!(timed.printed(), counted.printed());
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let expected = Folder::with(EXAMPLE).midge("opt in.ll").printed();
    let variants: [(&str, Vec<u8>); 7] = [
        ("CRLF", EXAMPLE.replace('\n', "\r\n").into()),
        ("byte order mark", format!("\u{feff}{EXAMPLE}").into()),
        ("tabs", EXAMPLE.replace("\n  ", "\n\t").replace(", ", ",\t").into()),
        ("no indentation", EXAMPLE.replace("\n  ", "\n").replace(" = ", "=").replace(", ", ",").into()),
        ("loose spacing", EXAMPLE.replace('\n', "  \n\n ").into()),
        ("no final newline", EXAMPLE.trim_end().into()),
        (
            "Latin-1 comments",
            EXAMPLE.split('\n').map(str::as_bytes).collect::<Vec<_>>().join(&b" ; caf\xe9 \"}\n"[..]),
        ),
    ];
    for (name, text) in variants {
        assert_eq!(Folder::with(text).midge("opt in.ll").printed(), expected, "{name}");
    }
}
