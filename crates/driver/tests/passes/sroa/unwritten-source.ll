; A copy of bytes that were never written puts undef in the place of poison.
define void @to_an_argument(ptr %p) {
  %unwritten = alloca [24 x i8]
  call void @llvm.memset.p0.i64(ptr %p, i8 poison, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %unwritten, i64 24, i1 false)
  ret void
}
define i32 @to_a_slot(i32 %maybe_poison) {
  %slot = alloca [8 x i8]
  %unwritten = alloca [8 x i8]
  %first = load i32, ptr %unwritten
  store i32 %maybe_poison, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %unwritten, i64 8, i1 false)
  %v = load i32, ptr %slot
  ret i32 %v
}
; expected:
; define void @to_an_argument(ptr %p) {
;   call void @llvm.memset.p0.i64(ptr %p, i8 poison, i64 24, i1 false)
;   call void @llvm.memset.p0.i64(ptr %p, i8 undef, i64 24, i1 false)
;   ret void
; }
; define i32 @to_a_slot(i32 %maybe_poison) {
;   ret i32 undef
; }
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
