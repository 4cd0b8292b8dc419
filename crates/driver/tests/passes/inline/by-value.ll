; passes: inline,globaldce
; The callee writes to its own copy, and its tail call may now see the caller's stack.
declare void @show(ptr)
define internal void @callee(ptr byval(i64) align 8 %copy, ptr %other) {
  store i64 1, ptr %copy
  tail call void @show(ptr %other)
  ret void
}
define void @caller(ptr %p) {
  call void @callee(ptr byval(i64) align 8 %p, ptr %p)
  ret void
}
; expected:
; declare void @show(ptr)
; define void @caller(ptr %p) {
;   %1 = alloca i64, align 8
;   call void @llvm.lifetime.start.p0(ptr %1)
;   call void @llvm.memcpy.p0.p0.i64(ptr align 8 %1, ptr %p, i64 8, i1 false)
;   store i64 1, ptr %1, align 8
;   call void @show(ptr %p)
;   call void @llvm.lifetime.end.p0(ptr %1)
;   ret void
; }
; declare void @llvm.lifetime.end.p0(ptr)
; declare void @llvm.lifetime.start.p0(ptr)
; declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
