//! What is said about bad input, and where it points.

use expect_test::expect;
use midge_ir::Name;
use midge_llvm::{Rejection, locate_global, read_with};

use crate::{fault, large_module, on_threads};

/// Each text, and under it what is said about it.
fn report(texts: &[&str], wrap: impl Fn(&str) -> String) -> String {
    texts.iter().map(|text| format!("{text}\n    {}\n", fault(wrap(text)))).collect()
}

#[test]
fn faults_outside_bodies() {
    let texts = [
        "hello",
        "@g = global i32",
        "@g = global i32 1 2",
        "@g = global float 0.1",
        "@g = global ptr @h",
        "@g = global ptr addrspace(1) @g",
        "@g = global [2 x i8] c\"abc\"",
        "@g = global [2 x i8] [i8 1]",
        "@g = global { i8 } { i16 1 }",
        "@g = global i8 0, align 3",
        "@g = global i8 0, comdat",
        "@g = global i8 0 @g = global i8 1",
        "@g = global i64 ptrtoint (i8 1 to i64)",
        "@g = global i64 shl (i64 ptrtoint (ptr @g to i64), i64 1)",
        "@g = global i8 select (i8 1, i8 2, i8 3)",
        "@g = global ptr addrspace(1) addrspace(2) null",
        "@g = global %t zeroinitializer",
        "@g = global [1 x i8] c\"",
        "%t = type { %u } %u = type { [2 x %t] }",
        "target datalayout = \"e-q\"",
        "declare void @f(void)",
        "declare void @f() nounwindy",
        "define void @f() { ret void",
        "define void @f() { ret void } /* the end",
        "define void @f()",
        "!0 = !{!1}",
        "!0 = !{} !0 = !{}",
        "!0 = !DILocation(line: 1)",
        "!0 = !DIBasicType(1)",
        "!0 = !DIBasicType(tag: )",
        "!0 = !DIExpression(DW_OP_plus_uconst)",
    ];
    expect![[r#"
        hello
            1:1: expected a definition or a declaration, found `hello`
        @g = global i32
            1:16: expected a value of type `i32` after this
        @g = global i32 1 2
            1:19: `2` does not belong here
        @g = global float 0.1
            1:19: `0.1` is not exactly a value of type `float`
        @g = global ptr @h
            1:17: `@h` is not defined
        @g = global ptr addrspace(1) @g
            1:30: `@g` has type `ptr`, but `ptr addrspace(1)` is needed here
        @g = global [2 x i8] c"abc"
            1:23: this string has type `[3 x i8]`, not `[2 x i8]`
        @g = global [2 x i8] [i8 1]
            1:22: this is the wrong number of members for `[2 x i8]`
        @g = global { i8 } { i16 1 }
            1:26: `1` has type `i16`, but `i8` is needed here
        @g = global i8 0, align 3
            1:25: an alignment must be a power of two, and at most 2^32
        @g = global i8 0, comdat
            1:19: this comdat is not defined
        @g = global i8 0 @g = global i8 1
            1:18: `@g` is defined twice
        @g = global i64 ptrtoint (i8 1 to i64)
            1:27: `ptrtoint` cannot convert `i8` to `i64`
        @g = global i64 shl (i64 ptrtoint (ptr @g to i64), i64 1)
            1:17: this `shl` is no constant, and so can only be an instruction's operand
        @g = global i8 select (i8 1, i8 2, i8 3)
            1:16: this `select` has the wrong operands
        @g = global ptr addrspace(1) addrspace(2) null
            1:43: expected `*`, found `null`
        @g = global %t zeroinitializer
            1:13: `%t` is not a defined type
        @g = global [1 x i8] c"
            1:23: this string never ends
        %t = type { %u } %u = type { [2 x %t] }
            1:30: this nests more than 512 levels deep, or contains itself
        target datalayout = "e-q"
            1:8: the data layout's `q` is malformed
        declare void @f(void)
            1:17: no value can have type `void`
        declare void @f() nounwindy
            1:19: `nounwindy` does not belong here
        define void @f() { ret void
            1:18: `{` is never closed
        define void @f() { ret void } /* the end
            1:31: this comment never ends
        define void @f()
            1:17: expected `{` after this
        !0 = !{!1}
            1:8: `!1` is not defined
        !0 = !{} !0 = !{}
            1:10: `!0` is defined twice
        !0 = !DILocation(line: 1)
            1:6: this location has no scope
        !0 = !DIBasicType(1)
            1:19: expected the name of a field, found `1`
        !0 = !DIBasicType(tag: )
            1:24: expected a value, found `)`
        !0 = !DIExpression(DW_OP_plus_uconst)
            1:6: `!DIExpression` is malformed
    "#]]
    .assert_eq(&report(&texts, str::to_owned));
}

#[test]
fn faults_in_bodies() {
    let texts = [
        "frobnicate i32 %x",
        "%y = add i32 %x, %z ret void",
        "%y = add i64 %x, 1",
        "%y = add i32 %z, 1 %z = add i8 1, 1",
        "%x = add i32 1, 1",
        "%3 = add i32 1, 1 %2 = add i32 1, 1",
        "%y = add i32 %x 1",
        "%y = add i32 %x, null",
        "%y = store i32 %x, ptr null",
        "%y = add i32 %x, 1 next: ret void",
        "br label %x",
        "br label %a a: %p = phi i32 [1, %0], [2, %a] ret void",
        "br label %a a: %p = phi i32 [1, %a] ret void",
        "br i1 true, label %a, label %a a: %p = phi i32 [1, %0], [2, %0] ret void",
        "%y = extractvalue { i8 } undef, 1",
        "%y = getelementptr { i8 }, ptr null, i32 0, i32 %x",
        "call void (i8) @f(i32 %x)",
        "call void @g()",
        "store ptr blockaddress(@f, %a), ptr null ret void",
        "ret void, !dbg !0",
        "ret void, !dbg !1",
    ];
    let metadata = "!0 = !{}\n!1 = distinct !DILocation(scope: !0, inlinedAt: !1)";
    expect![[r#"
        frobnicate i32 %x
            2:1: `frobnicate` is not an instruction
        %y = add i32 %x, %z ret void
            2:18: `%z` is not defined
        %y = add i64 %x, 1
            2:14: `%x` has type `i32`, but `i64` is needed here
        %y = add i32 %z, 1 %z = add i8 1, 1
            2:20: `%z` has type `i8`, but has been used as `i32`
        %x = add i32 1, 1
            2:1: `%x` is defined twice
        %3 = add i32 1, 1 %2 = add i32 1, 1
            2:19: `%2` is out of order: the next free number is 4
        %y = add i32 %x 1
            2:17: expected `,`, found `1`
        %y = add i32 %x, null
            2:18: expected a value of type `i32`, found `null`
        %y = store i32 %x, ptr null
            2:1: `%y` names an instruction that has no result
        %y = add i32 %x, 1 next: ret void
            2:20: the block before this does not end with a terminator
        br label %x
            2:10: `%x` is a value, not a block
        br label %a a: %p = phi i32 [1, %0], [2, %a] ret void
            2:16: this phi needs an entry for each edge into its block: 1, not 2
        br label %a a: %p = phi i32 [1, %a] ret void
            2:16: the blocks in this phi are not the predecessors of its block
        br i1 true, label %a, label %a a: %p = phi i32 [1, %0], [2, %0] ret void
            2:61: `%0` has two different values in this phi
        %y = extractvalue { i8 } undef, 1
            2:33: `{ i8 }` has no member 1
        %y = getelementptr { i8 }, ptr null, i32 0, i32 %x
            2:45: this index names no member of `{ i8 }`
        call void (i8) @f(i32 %x)
            2:16: the arguments do not fit `void (i8)`
        call void @g()
            2:11: `@g` is not defined
        store ptr blockaddress(@f, %a), ptr null ret void
            1:13: `@f` lacks a block that a `blockaddress` names
        ret void, !dbg !0
            2:16: `!0` is not a location
        ret void, !dbg !1
            2:16: `!1` is inlined into itself
    "#]]
    .assert_eq(&report(&texts, |body| format!("define void @f(i32 %x) {{\n{body}\n}}\n{metadata}")));
}

#[test]
fn the_earliest_fault_wins() {
    let text = large_module().replace("!tag !700\n", "!tag\n").replace("!tag !2900\n", "?\n")
        + "@late = global\nattributes #0 = { ? }\n!9999 = !{?}";
    for count in [1, 4] {
        assert_eq!(on_threads(count, || fault(&text)), "3503:3: expected a metadata node, found `ret`");
    }
}

#[test]
fn a_rejection_points_at_its_instruction_or_else_its_function() {
    let text = "define void @f(ptr %p) {\n  %q = getelementptr i32, ptr %p, i8 1\n  ret void\n}";
    for (blames_instruction, offending) in [(true, "%q = getelementptr i32, ptr %p, i8 1"), (false, "@f")] {
        let rejected = read_with(text.as_bytes(), |_, function| {
            Err(Rejection {
                value: function.all_insts().next().filter(|_| blames_instruction),
                message: "no".into(),
            })
        });
        let error = rejected.err().unwrap();
        assert_eq!((&text[error.span], &*error.message), (offending, "no"));
    }
}

#[test]
fn a_global_is_located_at_its_definition() {
    let text = b"@a = global ptr @b ; @b\n@b = global i8 0";
    assert_eq!(locate_global(text, &Name::Text(b"b"[..].into())), Some(24..26));
    assert_eq!(locate_global(text, &Name::Number(0)), None);
}
