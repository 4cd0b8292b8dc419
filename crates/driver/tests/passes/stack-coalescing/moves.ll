declare void @make(ptr noalias captures(none))
declare void @use(ptr noalias readonly captures(none))
declare void @both(ptr noalias captures(none), ptr noalias captures(none))
declare void @keep(ptr)
@table = constant [32 x i8] zeroinitializer
; The result is built where it is returned.
define void @return_slot(ptr dead_on_unwind noalias writable sret([64 x i8]) %out) {
  %made = alloca [32 x i8]
  call void @make(ptr %made)
  %half = getelementptr i8, ptr %out, i64 32
  call void @llvm.memcpy.p0.p0.i64(ptr %half, ptr %made, i64 32, i1 false)
  ret void
}
; The second slot takes over from the first, and one lifetime covers both.
define void @moved() {
  %a = alloca [32 x i8]
  %b = alloca [32 x i8]
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @make(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @keep(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  ret void
}
define void @replica() {
  %a = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @table, i64 32, i1 false)
  call void @use(ptr %a)
  ret void
}
define void @never_read_again() {
  %a = alloca [32 x i8]
  call void @make(ptr %a)
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 32, i1 false)
  ret void
}
; expected:
; declare void @make(ptr noalias captures(none))
; declare void @use(ptr noalias readonly captures(none))
; declare void @both(ptr noalias captures(none), ptr noalias captures(none))
; declare void @keep(ptr)
; @table = constant [32 x i8] zeroinitializer
; define void @return_slot(ptr dead_on_unwind noalias writable sret([64 x i8]) %out) {
;   %1 = getelementptr inbounds nuw i8, ptr %out, i64 32
;   call void @llvm.memset.p0.i64(ptr %1, i8 undef, i64 32, i1 false)
;   %made = getelementptr inbounds nuw i8, ptr %out, i64 32
;   call void @make(ptr %made)
;   %half = getelementptr i8, ptr %out, i64 32
;   ret void
; }
; define void @moved() {
;   %b = alloca [32 x i8], align 1
;   call void @llvm.lifetime.start.p0(ptr %b)
;   call void @make(ptr %b)
;   call void @keep(ptr %b)
;   call void @llvm.lifetime.end.p0(ptr %b)
;   ret void
; }
; define void @replica() {
;   call void @use(ptr @table)
;   ret void
; }
; define void @never_read_again() {
;   %a = alloca [32 x i8], align 1
;   call void @make(ptr %a)
;   ret void
; }
; declare void @llvm.lifetime.end.p0(ptr)
; declare void @llvm.lifetime.start.p0(ptr)
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
