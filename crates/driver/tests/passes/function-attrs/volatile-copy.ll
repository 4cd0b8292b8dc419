; passes: inline,dce,function-attrs
; A volatile copy is an effect, even into a slot that nothing reads.
define internal void @acknowledge(ptr %device) noinline {
  %unused = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %unused, ptr %device, i64 32, i1 true)
  ret void
}
define void @handler(ptr %device) {
  call void @acknowledge(ptr %device)
  ret void
}
declare void @llvm.memcpy.p0.p0.i64(ptr writeonly captures(none), ptr readonly captures(none), i64, i1 immarg) nounwind willreturn memory(argmem: readwrite)
; expected:
; define internal void @acknowledge(ptr %device) noinline nounwind {
;   %unused = alloca [32 x i8], align 1
;   call void @llvm.memcpy.p0.p0.i64(ptr %unused, ptr %device, i64 32, i1 true)
;   ret void
; }
; define void @handler(ptr %device) nounwind {
;   call void @acknowledge(ptr %device) nounwind
;   ret void
; }
; declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
