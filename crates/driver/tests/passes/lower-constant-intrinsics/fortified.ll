; passes: lower-constant-intrinsics<exact-sizes>
; A check goes if it cannot fail. One that can stays, and so does a question that a caller may yet answer.
declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)
declare ptr @__memcpy_chk(ptr, ptr, i64, i64)

define void @copies(ptr %from, ptr %unknown) {
  %slot = alloca i64
  %room = call i64 @llvm.objectsize.i64.p0(ptr %slot, i1 false, i1 true, i1 false)
  call ptr @__memcpy_chk(ptr %slot, ptr %from, i64 8, i64 %room)
  %open = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 false, i1 true, i1 false)
  call ptr @__memcpy_chk(ptr %unknown, ptr %slot, i64 8, i64 %open)
  call ptr @__memcpy_chk(ptr %slot, ptr %from, i64 9, i64 %room)
  ret void
}
; expected:
; declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)
; declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
; define void @copies(ptr %from, ptr %unknown) {
;   %slot = alloca i64, align 8
;   call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 8, i1 false)
;   %open = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 false, i1 true, i1 false)
;   %1 = call ptr @__memcpy_chk(ptr %unknown, ptr %slot, i64 8, i64 %open)
;   %2 = call ptr @__memcpy_chk(ptr %slot, ptr %from, i64 9, i64 8)
;   ret void
; }
; declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
