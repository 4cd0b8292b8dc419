; What LLVM 17 to 21 wrote, and the typed pointers from before them.
target triple = "x86_64-unknown-linux-gnu"
%list = type { %list*, i32 }
declare void @g(ptr nocapture readonly) argmemonly readonly
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.value(metadata, metadata, metadata)

define void @f(i32* %p) !dbg !3 {
  %slot = alloca %list
  %cast = bitcast %list* %slot to i8*
  call void @llvm.lifetime.start.p0(i64 16, ptr %cast)
  call void @llvm.dbg.declare(metadata ptr %slot, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.lifetime.start.p0(i64 4, ptr %p)
  tail call void @llvm.dbg.value(metadata i64 zext (i8 -1 to i64), metadata !4, metadata !DIExpression()) nounwind, !dbg !5
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition|DISPFlagOptimized, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 2, column: 3, scope: !3)
