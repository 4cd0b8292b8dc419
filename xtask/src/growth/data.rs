//! Shapes of straight-line code, memory, globals and metadata.

use super::{Shape, list, steps};

pub const SHAPES: &[Shape] = &[
    ("expression-chain", 8000, expression_chain),
    ("address-chain", 8000, address_chain),
    ("aggregate-chain", 5000, aggregate_chain),
    ("assumptions", 5000, assumptions),
    ("memory-operations", 4000, memory_operations),
    ("loads-across-branches", 3000, loads_across_branches),
    ("escaping-slots", 4000, escaping_slots),
    ("fields-of-one-slot", 4000, fields_of_one_slot),
    ("chain-of-copies", 3000, chain_of_copies),
    ("copies-of-many-fields", 3000, copies_of_many_fields),
    ("moves-through-calls", 3000, moves_through_calls),
    ("slots-live-across-branches", 1500, slots_live_across_branches),
    ("lanes-that-share", 3000, lanes_that_share),
    ("lanes-of-phis", 6000, lanes_of_phis),
    ("chain-of-pointers", 4000, chain_of_pointers),
    ("chain-of-globals", 10000, chain_of_globals),
    ("constant-table", 6000, constant_table),
    ("structure-types", 6000, structure_types),
    ("metadata-chain", 20000, metadata_chain),
    ("debug-records", 4000, debug_records),
];

/// Every value is used twice by the next ones, so a search that follows operands blows up.
fn expression_chain(text: &mut String, n: usize) {
    put!(text, "define i32 @f(i32 %x0) {{");
    for (i, next) in steps(n) {
        let op = ["add", "or", "sub", "xor", "mul", "and"][i % 6];
        put!(text, "  %t{i} = lshr i32 %x{i}, {}\n  %x{next} = {op} i32 %x{i}, %t{i}", 1 + i % 5);
    }
    put!(text, "  ret i32 %x{n}\n}}");
}

/// One long run of stores, each of a phi of the same block.
fn lanes_of_phis(text: &mut String, n: usize) {
    put!(text, "define void @f(ptr noalias %to, ptr %from, i1 %loads) {{");
    put!(text, "entry:\n  br i1 %loads, label %load, label %join\nload:");
    for i in 0..n {
        put!(text, "  %p{i} = getelementptr float, ptr %from, i64 {i}\n  %x{i} = load float, ptr %p{i}");
    }
    put!(text, "  br label %join\njoin:");
    for i in 0..n {
        put!(text, "  %y{i} = phi float [ %x{i}, %load ], [ 1.0, %entry ]");
    }
    for i in 0..n {
        put!(text, "  %q{i} = getelementptr float, ptr %to, i64 {i}\n  store float %y{i}, ptr %q{i}");
    }
    put!(text, "  ret void\n}}");
}

/// One long run of stores, each of a sum that builds on the one four places before it.
fn lanes_that_share(text: &mut String, n: usize) {
    put!(text, "define void @f(ptr noalias %to, ptr %from, float %s0, float %s1, float %s2, float %s3) {{");
    for i in 0..n {
        put!(text, "  %p{i} = getelementptr float, ptr %from, i64 {i}\n  %x{i} = load float, ptr %p{i}");
        put!(
            text,
            "  %s{} = fadd float %s{i}, %x{i}\n  %q{i} = getelementptr float, ptr %to, i64 {i}",
            i + 4
        );
        put!(text, "  store float %s{}, ptr %q{i}", i + 4);
    }
    put!(text, "  ret void\n}}");
}

/// Each slot is made by a call and moved into the next field of one record.
fn moves_through_calls(text: &mut String, n: usize) {
    put!(
        text,
        "declare void @make(ptr captures(none))\ndefine void @f() {{\n  %all = alloca [{n} x [32 x i8]]"
    );
    (0..n).for_each(|i| put!(text, "  %s{i} = alloca [32 x i8]"));
    for i in 0..n {
        put!(text, "  call void @make(ptr %s{i})\n  %p{i} = getelementptr [32 x i8], ptr %all, i64 {i}");
        put!(text, "  call void @llvm.memcpy.p0.p0.i64(ptr %p{i}, ptr %s{i}, i64 32, i1 false)");
    }
    put!(text, "  call void @make(ptr %all)\n  ret void\n}}");
}

/// Every slot is written at the top and read at the bottom, with many branches in between.
fn slots_live_across_branches(text: &mut String, n: usize) {
    put!(text, "declare void @read(ptr captures(none))\ndefine void @f(i32 %x) {{");
    (0..n).for_each(|i| put!(text, "  %s{i} = alloca i32\n  store i32 {i}, ptr %s{i}"));
    put!(text, "  br label %b0");
    for (i, next) in steps(n) {
        put!(text, "b{i}:\n  %c{i} = icmp ugt i32 %x, {i}\n  br i1 %c{i}, label %t{i}, label %b{next}");
        put!(text, "t{i}:\n  call void @use(i32 {i})\n  br label %b{next}");
    }
    put!(text, "b{n}:");
    (0..n).for_each(|i| put!(text, "  call void @read(ptr %s{i})"));
    put!(text, "  ret void\n}}");
}

fn address_chain(text: &mut String, n: usize) {
    put!(text, "define void @f(ptr %p0, i64 %step) {{");
    for (i, next) in steps(n) {
        put!(
            text,
            "  %p{next} = getelementptr inbounds i32, ptr %p{i}, i64 %step\n  store i32 {i}, ptr %p{next}"
        );
    }
    put!(text, "  ret void\n}}");
}

/// An array that is built one element at a time, and then taken apart.
fn aggregate_chain(text: &mut String, n: usize) {
    put!(text, "define void @f([{n} x i32] %a0, i32 %x) {{");
    steps(n).for_each(|(i, next)| put!(text, "  %a{next} = insertvalue [{n} x i32] %a{i}, i32 %x, {i}"));
    (0..n).for_each(|i| {
        put!(text, "  %e{i} = extractvalue [{n} x i32] %a{n}, {i}\n  call void @use(i32 %e{i})")
    });
    put!(text, "  ret void\n}}");
}

fn assumptions(text: &mut String, n: usize) {
    put!(text, "declare void @llvm.assume(i1)\ndefine void @f(i32 %x, ptr %p) {{");
    for i in 0..n {
        put!(text, "  %c{i} = icmp ne i32 %x, {}\n  call void @llvm.assume(i1 %c{i})", 2 * i);
        put!(text, "  %d{i} = icmp eq i32 %x, {i}\n  store volatile i1 %d{i}, ptr %p");
    }
    put!(text, "  ret void\n}}");
}

/// Stores that do not alias, each followed by a load of one far back.
fn memory_operations(text: &mut String, n: usize) {
    put!(text, "define i32 @f(ptr %p, i32 %x0) {{");
    for (i, next) in steps(n) {
        put!(text, "  %q{i} = getelementptr i32, ptr %p, i64 {i}\n  store i32 %x{i}, ptr %q{i}");
        put!(text, "  %l{i} = load i32, ptr %q{}\n  %x{next} = mul i32 %x{i}, %l{i}", i / 2);
    }
    put!(text, "  ret i32 %x{n}\n}}");
}

/// Each load could be answered from the entry block, past all the stores in between.
fn loads_across_branches(text: &mut String, n: usize) {
    put!(text, "define void @f(ptr noalias %p, ptr noalias %q) {{");
    (0..n)
        .for_each(|i| put!(text, "  %p{i} = getelementptr i32, ptr %p, i64 {i}\n  store i32 {i}, ptr %p{i}"));
    for i in 0..n {
        put!(text, "  %c{i} = load volatile i1, ptr %q\n  br i1 %c{i}, label %t{i}, label %b{i}");
        put!(
            text,
            "t{i}:\n  %l{i} = load i32, ptr %p{i}\n  store i32 %l{i}, ptr %q\n  br label %b{i}\nb{i}:"
        );
    }
    put!(text, "  ret void\n}}");
}

fn escaping_slots(text: &mut String, n: usize) {
    put!(text, "define void @f() {{");
    (0..n).for_each(|i| put!(text, "  %v{i} = alloca i32\n  store i32 {i}, ptr %v{i}"));
    for i in 0..n {
        put!(
            text,
            "  %l{i} = load i32, ptr %v{i}\n  call void @use(i32 %l{i})\n  call void @escape(ptr %v{i})"
        );
    }
    put!(text, "  ret void\n}}");
}

/// Starts a function that stores to each of the `n` fields of a slot.
fn fill_fields(text: &mut String, n: usize) {
    put!(text, "define void @f(i32 %x, ptr %p) {{\n  %s = alloca [{n} x i32]");
    (0..n)
        .for_each(|i| put!(text, "  %q{i} = getelementptr i32, ptr %s, i64 {i}\n  store i32 %x, ptr %q{i}"));
}

fn fields_of_one_slot(text: &mut String, n: usize) {
    fill_fields(text, n);
    (0..n).for_each(|i| put!(text, "  %l{i} = load i32, ptr %q{i}\n  call void @use(i32 %l{i})"));
    put!(text, "  ret void\n}}");
}

/// Splitting the slot would turn each copy into one store for each field.
fn copies_of_many_fields(text: &mut String, n: usize) {
    fill_fields(text, n);
    for _ in 0..n {
        put!(text, "  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %s, i64 {}, i1 false)", 4 * n);
        put!(text, "  call void @escape(ptr %p)");
    }
    put!(text, "  ret void\n}}");
}

/// Only the last slot's uses say how all of them should be split.
fn chain_of_copies(text: &mut String, n: usize) {
    put!(text, "define i32 @f(ptr %s0) {{");
    for (i, next) in steps(n) {
        put!(text, "  %s{next} = alloca [24 x i8]");
        put!(text, "  call void @llvm.memcpy.p0.p0.i64(ptr %s{next}, ptr %s{i}, i64 24, i1 false)");
    }
    put!(text, "  %q = getelementptr i8, ptr %s{n}, i64 4\n  %r = load i32, ptr %q\n  ret i32 %r\n}}");
}

/// Each slot holds the address of the one before, so each can be promoted only after the next.
fn chain_of_pointers(text: &mut String, n: usize) {
    put!(text, "define ptr @f(ptr %s0) {{");
    steps(n).for_each(|(i, next)| put!(text, "  %s{next} = alloca ptr\n  store ptr %s{i}, ptr %s{next}"));
    put!(text, "  %l0 = load ptr, ptr %s{n}");
    steps(n).for_each(|(i, next)| put!(text, "  %l{next} = load ptr, ptr %l{i}"));
    put!(text, "  ret ptr %l{n}\n}}");
}

/// Each global refers to the next. The first half is dead.
fn chain_of_globals(text: &mut String, n: usize) {
    steps(n).for_each(|(i, next)| {
        put!(text, "@g{i} = internal global {{ ptr, i32 }} {{ ptr @g{next}, i32 {i} }}")
    });
    put!(text, "@g{n} = external global i32\n@root = global ptr @g{}", n / 2);
}

fn constant_table(text: &mut String, n: usize) {
    put!(
        text,
        "@table = constant [{n} x {{ i32, i8 }}] [{}]",
        list(n, |i| format!("{{ i32, i8 }} {{ i32 {i}, i8 1 }}"))
    );
    put!(text, "define void @f() {{");
    for i in 0..n {
        put!(
            text,
            "  %l{i} = load i32, ptr getelementptr (i8, ptr @table, i64 {})\n  call void @use(i32 %l{i})",
            8 * i
        );
    }
    put!(text, "  ret void\n}}");
}

/// Many named types, and one with many fields that are all addressed.
fn structure_types(text: &mut String, n: usize) {
    (0..n).for_each(|i| put!(text, "%t{i} = type {{ i32, [{} x i8] }}", i % 9));
    put!(text, "%wide = type {{ {} }}\ndefine void @f(ptr %p) {{", list(n, |i| format!("%t{i}")));
    for i in 0..n {
        put!(
            text,
            "  %q{i} = getelementptr %wide, ptr %p, i64 0, i32 {i}, i32 1\n  call void @escape(ptr %q{i})"
        );
    }
    put!(text, "  ret void\n}}");
}

fn metadata_chain(text: &mut String, n: usize) {
    put!(text, "!root = !{{!0}}\n!{n} = !{{}}");
    steps(n).for_each(|(i, next)| put!(text, "!{i} = !{{!{next}, !\"node\", i32 {i}}}"));
}

/// Dead values, each described by a variable in a scope within the last.
fn debug_records(text: &mut String, n: usize) {
    put!(text, "define void @f(i32 %x0) !dbg !10 {{");
    for (i, next) in steps(n) {
        let scope = 10 + 3 * next;
        put!(text, "  %x{next} = add i32 %x{i}, 1, !dbg !{}", scope + 1);
        put!(text, "    #dbg_value(i32 %x{next}, !{}, !DIExpression(), !{})", scope + 2, scope + 1);
    }
    put!(text, "  ret void\n}}\n!llvm.dbg.cu = !{{!0}}\n!llvm.module.flags = !{{!2}}");
    put!(text, "!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)");
    put!(
        text,
        "!1 = !DIFile(filename: \"f.c\", directory: \"/\")\n!2 = !{{i32 2, !\"Debug Info Version\", i32 3}}"
    );
    put!(
        text,
        "!3 = !DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)\n!4 = !DISubroutineType(types: !{{}})"
    );
    put!(
        text,
        "!10 = distinct !DISubprogram(name: \"f\", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)"
    );
    for (i, next) in steps(n) {
        let scope = 10 + 3 * next;
        put!(text, "!{scope} = distinct !DILexicalBlock(scope: !{}, file: !1, line: {next})", 10 + 3 * i);
        put!(text, "!{} = !DILocation(line: {next}, scope: !{scope})", scope + 1);
        put!(text, "!{} = !DILocalVariable(name: \"x{next}\", scope: !{scope}, type: !3)", scope + 2);
    }
}
