; What has records or operands of its own in bitcode, and is not among the snapshots of text.
source_filename = "records"
target triple = "x86_64-unknown-linux-gnu"
module asm "a"
module asm "b"
$c = comdat largest
@g = thread_local(initialexec) unnamed_addr addrspace(3) externally_initialized constant i32 5, section "s", partition "p", code_model "large", no_sanitize_hwaddress, sanitize_memtag, comdat($c), align 16, !foo !{} "k"="v"
@s = internal global i8 0
@p = global ptr getelementptr inbounds inrange(-4, 8) (i8, ptr @s, i64 4)
@q = global ptr ptrauth (ptr @s, i32 1, i64 2, ptr @p)
@r = global {x86_fp80, fp128, ptr, ptr, ptr, i128} {x86_fp80 0xK4000A000000000000001, fp128 0xL00000000000000010000000000000002, ptr blockaddress(@f, %b), ptr dso_local_equivalent @f, ptr no_cfi @f, i128 -2}
@a = protected dllexport thread_local local_unnamed_addr alias i8, ptr @s, partition "p"
@i = weak hidden ifunc void (), ptr @resolve, partition "p"
declare !foo !{} void @d(ptr captures(address, ret: provenance) initializes((0,4),(8,12)) dead_on_return %x, i8 range(i8 -1, 5), i128 range(i128 -1, 5), ptr byval(i32) align 8) memory(read, argmem: write) allocsize(1) vscale_range(2,4) uwtable(sync) alignstack(16)
declare nofpclass(nan inf) float @targets(target("a", i8, <2 x float>, 1, 2), ptr dereferenceable_or_null(3)) allockind("free")
declare void @llvm.foo(metadata)
define ptr @resolve() !foo !{} {
  ret ptr null
}
define <vscale x 2 x ptr> @splats(ptr %p) {
  store <2 x ptr> splat (ptr @s), ptr %p, align 4294967296
  store <2 x double> splat (double -0.0), ptr %p
  store [2 x half] [half 0xH3C00, half 0xH7E01], ptr %p
  store ppc_fp128 0xM3FF00000000000000000000000000001, ptr %p
  store i64 -9223372036854775808, ptr %p
  store i64 sub nsw (i64 ptrtoint (ptr @s to i64), i64 ptrtoaddr (ptr @p to i64)), ptr %p
  fence syncscope("agent") acquire
  fence syncscope("singlethread") release
  ret <vscale x 2 x ptr> splat (ptr @s)
}
define dso_local fastcc ptr @f(i32 %x, ptr %p) unnamed_addr section "t" partition "q" comdat($c) align 8 gc "shadow-stack" prefix i8 1 prologue i8 2 personality ptr @resolve !dbg !3 {
  %al = alloca inalloca i32, i32 2, align 8, addrspace(5)
    #dbg_declare(ptr %p, !5, !DIExpression(), !4)
    #dbg_value(!DIArgList(i32 %x, i32 7), !5, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !4)
    #dbg_value(i32 %y, !5, !DIExpression(), !4)
    #dbg_declare_value(i32 %x, !5, !DIExpression(), !4)
    #dbg_value(i32 9, !5, !DIExpression(), !4)
    #dbg_value(i32 %x, !5, !DIExpression(), !4)
  %y = add nsw i32 %x, 3, !dbg !4, !foo !{}
    #dbg_label(!6, !DILocation(line: 9, scope: !3, isImplicitCode: true))
  call void @llvm.foo(metadata !"x") [ "b"(i32 1, metadata !"y") ]
  call void asm sideeffect "x", "~{a}"(), !dbg !DILocation(line: 9, scope: !3, isImplicitCode: true)
  %v = add <vscale x 2 x i8> splat (i8 3), poison
  br label %b
b:
  ret ptr null
}
!llvm.dbg.cu = !{!0}
!numbers = !{!7, !8}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C, sourceLanguageVersion: 201112, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "generated.c", directory: "/", source: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition, retainedNodes: !{!6})
!4 = !DILocation(line: 7, column: 8, scope: !3)
!5 = !DILocalVariable(name: "v", scope: !3)
!6 = !DILabel(name: "l", scope: !3, file: !1, line: 1)
!7 = !DIEnumerator(name: "a", value: 18446744073709551615, isUnsigned: true)
!8 = !DIEnumerator(name: "b", value: -36893488147419103232)
