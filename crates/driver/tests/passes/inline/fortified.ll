; passes: inline,lower-constant-intrinsics<exact-sizes>
; A callee that is too large otherwise is inlined where that lets its fortified call be checked.
declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)
declare ptr @__memset_chk(ptr, i32, i64, i64)
declare void @log(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)

define void @clear(ptr %buffer, i64 %n) {
  call void @log(i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1)
  call void @log(i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2)
  call void @log(i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3)
  %room = call i64 @llvm.objectsize.i64.p0(ptr %buffer, i1 false, i1 true, i1 false)
  call ptr @__memset_chk(ptr %buffer, i32 0, i64 %n, i64 %room)
  ret void
}

define void @caller(ptr %unknown, i64 %n) {
  %slot = alloca [16 x i8]
  call void @clear(ptr %unknown, i64 %n)
  call void @clear(ptr %slot, i64 %n)
  ret void
}
; expected:
; declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)
; declare ptr @__memset_chk(ptr, i32, i64, i64)
; declare void @log(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64)
; define void @clear(ptr %buffer, i64 %n) {
;   call void @log(i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1)
;   call void @log(i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2)
;   call void @log(i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3)
;   %room = call i64 @llvm.objectsize.i64.p0(ptr %buffer, i1 false, i1 true, i1 false)
;   %1 = call ptr @__memset_chk(ptr %buffer, i32 0, i64 %n, i64 %room)
;   ret void
; }
; define void @caller(ptr %unknown, i64 %n) {
;   %slot = alloca [16 x i8], align 1
;   call void @clear(ptr %unknown, i64 %n)
;   call void @log(i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1, i64 1)
;   call void @log(i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2, i64 2)
;   call void @log(i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3, i64 3)
;   %1 = call ptr @__memset_chk(ptr %slot, i32 0, i64 %n, i64 16)
;   ret void
; }
