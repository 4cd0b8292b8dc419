; passes: globalopt
; A variable that a volatile copy reads does not become a constant.
@settings = internal global [32 x i8] zeroinitializer
define void @read(ptr %out) {
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr @settings, i64 32, i1 true)
  ret void
}
declare void @llvm.memcpy.p0.p0.i64(ptr writeonly captures(none), ptr readonly captures(none), i64, i1 immarg) nounwind willreturn memory(argmem: readwrite)
; expected:
; @settings = internal global [32 x i8] zeroinitializer
; define void @read(ptr %out) local_unnamed_addr {
;   call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr @settings, i64 32, i1 true)
;   ret void
; }
; declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
