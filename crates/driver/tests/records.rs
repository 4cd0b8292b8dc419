//! What becomes of debug records.

use midge_driver::{Optimizer, Options, Pipeline};

/// The variables `!10` to `!13` of `@f` are an integer, a pair, a pair and an integer. `!14` is an integer of `@g`.
const DEBUG_INFO: &str = r#"
    declare void @use(i64)
    !llvm.dbg.cu = !{!0, !1, !2, !3, !4, !5, !6, !7, !8, !9, !10, !11, !12, !13, !14}
    !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
    !1 = !DIFile(filename: "f.c", directory: "/")
    !2 = !DIBasicType(name: "size: 8", size: 64)
    !3 = !DICompositeType(tag: DW_TAG_structure_type, size: 128)
    !4 = !DIDerivedType(tag: DW_TAG_typedef, baseType: !3)
    !5 = distinct !DISubprogram(name: "f", unit: !0)
    !6 = distinct !DISubprogram(name: "g", unit: !0)
    !7 = !{}
    !8 = !{}
    !9 = !{}
    !10 = !DILocalVariable(name: "a", scope: !5, type: !2)
    !11 = !DILocalVariable(name: "b", scope: !5, type: !3)
    !12 = !DILocalVariable(name: "c", scope: !5, type: !4)
    !13 = !DILocalVariable(name: "d", scope: !5, type: !2)
    !14 = !DILocalVariable(name: "e", scope: !6, type: !2)
    !20 = !DILocation(line: 1, scope: !5)
    !21 = !DILocation(line: 2, scope: !6)"#;

/// The records of `@f`, which is last, after `passes`: each without its location, and with shorter words.
fn records(passes: &str, functions: &str) -> Vec<String> {
    let mut module = midge_llvm::read([functions, DEBUG_INFO].concat().as_bytes()).unwrap();
    let options =
        Options { pipeline: Pipeline::parse(passes).unwrap(), verify_each: true, ..Options::default() };
    Optimizer::new(options).optimize(&mut module).unwrap();
    let text = midge_llvm::to_string(&module);
    midge_llvm::read(text.as_bytes()).unwrap();
    let lines = text[text.rfind("define").unwrap()..].lines();
    let records = lines.filter_map(|line| Some(line.trim().strip_prefix("#dbg_")?.rsplit_once(", !")?.0));
    records
        .map(|record| record.replace("DW_OP_", "").replace("LLVM_", "").replace("!DIExpression", ""))
        .collect()
}

#[test]
fn a_dead_value_is_described_by_its_operands() {
    let function = "define void @f(i64 %x, i64 %y, ptr %p) !dbg !5 {
          %less = add i64 %x, -3
          %more = add i64 %less, 10
            #dbg_value(i64 %more, !10, !DIExpression(), !20)
          %product = mul i64 %less, %y
            #dbg_value(i64 %product, !11, !DIExpression(DW_OP_LLVM_fragment, 64, 64), !20)
          %field = getelementptr i8, ptr %p, i64 8
            #dbg_declare(ptr %field, !12, !DIExpression(), !20)
          %loaded = load i64, ptr %p
            #dbg_value(i64 %loaded, !13, !DIExpression(), !20)
          ret void
        }";
    let expected = [
        "value(i64 %x, !10, (plus_uconst, 7, stack_value)",
        "value(!DIArgList(i64 %x, i64 %y), !11, (arg, 0, constu, 3, minus, arg, 1, mul, stack_value, fragment, 64, 64)",
        "declare(ptr %p, !12, (plus_uconst, 8)",
        "value(ptr poison, !13, ()",
    ];
    assert_eq!(records("dce", function), expected);
}

#[test]
fn the_pieces_of_a_slot_are_fragments_even_if_never_read() {
    let function = "define i64 @f(i64 %x, i64 %y) !dbg !5 {
          %slot = alloca [2 x i64]
            #dbg_declare(ptr %slot, !12, !DIExpression(), !20)
          %second = getelementptr i8, ptr %slot, i64 8
            #dbg_declare(ptr %second, !10, !DIExpression(), !20)
          store i64 %x, ptr %slot
          store i64 %y, ptr %second
          %result = load i64, ptr %second
          ret i64 %result
        }";
    let expected = [
        "value(i64 %x, !12, (fragment, 0, 64)",
        "value(i64 %y, !10, ()",
        "value(i64 %y, !12, (fragment, 64, 64)",
    ];
    let mut found = records("sroa", function);
    found.sort();
    assert_eq!(found, expected);
}

#[test]
fn a_variable_behind_a_promoted_pointer_stays_in_memory() {
    let function = "define void @f(ptr %p) !dbg !5 {
          %slot = alloca ptr
            #dbg_declare(ptr %slot, !10, !DIExpression(DW_OP_deref, DW_OP_plus_uconst, 8), !20)
          store ptr %p, ptr %slot
          ret void
        }";
    assert_eq!(records("mem2reg", function), ["value(ptr %p, !10, (plus_uconst, 8, deref)"]);
}

#[test]
fn an_assignment_that_loses_its_block_leaves_no_stale_value() {
    let function = "define void @f(i1 %c) !dbg !5 {
            #dbg_value(i64 1, !10, !DIExpression(), !20)
          br i1 %c, label %assign, label %other
        assign:
            #dbg_value(i64 2, !10, !DIExpression(), !20)
          br label %join
        other:
          call void @use(i64 0)
          br label %join
        join:
          call void @use(i64 1)
          ret void
        }";
    assert_eq!(records("simplifycfg", function), ["value(i64 1, !10, ()", "value(ptr poison, !10, ()"]);
    assert_eq!(records("simplify", &function.replace("br i1 %c", "br i1 false")), ["value(i64 1, !10, ()"]);
}

#[test]
fn an_inlined_variable_lasts_as_long_as_some_of_its_function_does() {
    let functions = "define i64 @g(i64 %x) !dbg !6 {
            #dbg_value(i64 %x, !14, !DIExpression(), !21)
          %square = mul i64 %x, %x, !dbg !21
          ret i64 %square, !dbg !21
        }
        define i64 @f(i64 %y) !dbg !5 {
          %folded = call i64 @g(i64 3), !dbg !20
          %kept = call i64 @g(i64 %y), !dbg !20
          ret i64 %kept
        }";
    assert_eq!(records("inline", functions), ["value(i64 %y, !14, ()"]);
}
