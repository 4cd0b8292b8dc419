; passes: inline,globaldce
; Each copy is inlined at a call location of its own.
define internal i32 @square(i32 %x) !dbg !3 {
  %r = mul i32 %x, %x, !dbg !DILocation(line: 2, scope: !3)
  ret i32 %r
}
define i32 @fourth(i32 %x) !dbg !4 {
  %a = call i32 @square(i32 %x), !dbg !DILocation(line: 6, scope: !4)
  %b = call i32 @square(i32 %a), !dbg !DILocation(line: 6, scope: !4)
  ret i32 %b
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "power.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "square", file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "fourth", file: !1, line: 5, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{})
; expected:
; define i32 @fourth(i32 %x) !dbg !4 {
;   %a = mul i32 %x, %x, !dbg !6
;   %b = mul i32 %a, %a, !dbg !8
;   ret i32 %b
; }
; !6 = !DILocation(line: 2, scope: !3, inlinedAt: !7)
; !7 = distinct !DILocation(line: 6, scope: !4)
; !8 = !DILocation(line: 2, scope: !3, inlinedAt: !9)
; !9 = distinct !DILocation(line: 6, scope: !4)
; !llvm.dbg.cu = !{!0}
; !llvm.module.flags = !{!2}
; !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
; !1 = !DIFile(filename: "power.c", directory: "")
; !2 = !{i32 2, !"Debug Info Version", i32 3}
; !3 = distinct !DISubprogram(name: "square", file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
; !4 = distinct !DISubprogram(name: "fourth", file: !1, line: 5, type: !5, spFlags: DISPFlagDefinition, unit: !0)
; !5 = !DISubroutineType(types: !{})
