target triple = "x86_64-unknown-linux-gnu"
; An allocator's `calloc` must not come to call itself.
declare ptr @malloc(i64)
define ptr @calloc(i64 %count, i64 %each) {
  %size = mul i64 %count, %each
  %object = call ptr @malloc(i64 %size)
  call void @llvm.memset.p0.i64(ptr %object, i8 0, i64 %size, i1 false)
  ret ptr %object
}
; expected:
; declare ptr @malloc(i64)
; define ptr @calloc(i64 %count, i64 %each) {
;   %size = mul i64 %count, %each
;   %object = call ptr @malloc(i64 %size)
;   call void @llvm.memset.p0.i64(ptr %object, i8 0, i64 %size, i1 false)
;   ret ptr %object
; }
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
