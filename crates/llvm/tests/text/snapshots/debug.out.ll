target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define void @f(i32 %x) !dbg !3 {
  %slot = alloca i32, align 4, !DIAssignID !7
    #dbg_assign(i32 poison, !4, !DIExpression(), !7, ptr %slot, !DIExpression(), !10)
  br label %loop, !dbg !10

loop:
    #dbg_label(!8, !10)
    #dbg_value(!DIArgList(i32 %x, i32 1), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !10)
    #dbg_value(ptr poison, !4, !DIExpression(), !10)
  %1 = sext i32 %x to i64, !dbg !11
  %at = getelementptr [4 x i8], ptr %slot, i64 %1, !dbg !11
  br label %loop, !llvm.loop !13
}
!10 = !DILocation(line: 2, column: 3, scope: !3)
!11 = !DILocation(line: 9, column: 1, scope: !6, inlinedAt: !12)
!12 = distinct !DILocation(line: 4, scope: !3)
!13 = distinct !{!13, !10, !9}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = distinct !DISubprogram(name: "g", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DILexicalBlock(scope: !5, file: !1, line: 8)
!7 = distinct !DIAssignID()
!8 = !DILabel(scope: !3, name: "loop", file: !1, line: 3)
!9 = !{!"llvm.loop.mustprogress"}
