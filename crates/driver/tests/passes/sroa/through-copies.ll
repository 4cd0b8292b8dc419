; The fields of the first slot give shape to the second, which is only copied.
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define void @moved(ptr %out, ptr %p, double %d) {
  %first = alloca [24 x i8], align 8
  %second = alloca [24 x i8], align 8
  call void @llvm.memset.p0.i64(ptr %first, i8 1, i64 24, i1 false)
  store ptr %p, ptr %first
  %field = getelementptr i8, ptr %first, i64 8
  store double %d, ptr %field
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %second, i64 24, i1 false)
  ret void
}
; expected:
; define void @moved(ptr %out, ptr %p, double %d) {
;   %first = inttoptr i64 72340172838076673 to ptr
;   %first.1 = bitcast i64 72340172838076673 to double
;   store ptr %p, ptr %out, align 1
;   %1 = getelementptr inbounds nuw i8, ptr %out, i64 8
;   store double %d, ptr %1, align 1
;   %2 = getelementptr inbounds nuw i8, ptr %out, i64 16
;   store i64 72340172838076673, ptr %2, align 1
;   ret void
; }
