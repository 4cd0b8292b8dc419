; Locations and loops become their function's own, and the other nodes are renumbered.
target triple = "x86_64-unknown-linux-gnu"

define void @f(i32 %x) !dbg !3 {
  %slot = alloca i32, !DIAssignID !30
    #dbg_assign(i32 poison, !4, !DIExpression(), !30, ptr %slot, !DIExpression(), !5)
  br label %loop, !dbg !5
loop:
    #dbg_label(!31, !5)
    #dbg_value(!DIArgList(i32 %x, i32 1), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !5)
    #dbg_value(!{}, !4, !DIExpression(), !5)
  %at = getelementptr i32, ptr %slot, i32 %x, !dbg !21
  br label %loop, !llvm.loop !40
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition|DISPFlagOptimized, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 2, column: 3, scope: !3)
!20 = distinct !DILocation(line: 4, scope: !3)
!21 = !DILocation(line: 9, column: 1, scope: !23, inlinedAt: !20, atomGroup: 1, atomRank: 1)
!22 = distinct !DISubprogram(name: "g", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0, keyInstructions: true)
!23 = distinct !DILexicalBlock(scope: !22, file: !1, line: 8)
!24 = !DILocation(line: 99, scope: !3)
!30 = distinct !DIAssignID()
!31 = !DILabel(scope: !3, name: "loop", file: !1, line: 3)
!40 = distinct !{!40, !5, !41}
!41 = !{!"llvm.loop.mustprogress"}
