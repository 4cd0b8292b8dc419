target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%list = type { ptr, i32 }

declare void @g(ptr readonly captures(none)) memory(argmem: read)

define void @f(ptr %p) !dbg !3 {
  %slot = alloca %list, align 8
  %cast = bitcast ptr %slot to ptr
  call void @llvm.lifetime.start.p0(ptr %slot)
    #dbg_declare(ptr %slot, !4, !DIExpression(), !5)
    #dbg_value(i64 255, !4, !DIExpression(), !5)
  ret void
}
!5 = !DILocation(line: 2, column: 3, scope: !3)

declare void @llvm.lifetime.start.p0(ptr)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
