declare void @make(ptr noalias captures(none))
declare void @use(ptr noalias readonly captures(none))
declare void @both(ptr noalias captures(none), ptr noalias captures(none))
declare void @keep(ptr)
declare void @compare(ptr readonly captures(address))
define void @original_still_needed() {
  %a = alloca [32 x i8]
  %b = alloca [32 x i8]
  call void @make(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @make(ptr %b)
  call void @use(ptr %a)
  ret void
}
define void @passed_together() {
  %a = alloca [32 x i8]
  %b = alloca [32 x i8]
  call void @make(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @both(ptr %a, ptr %b)
  ret void
}
define void @escaped_first() {
  %a = alloca [32 x i8]
  %b = alloca [32 x i8]
  call void @keep(ptr %b)
  call void @make(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @use(ptr %b)
  ret void
}
define void @addresses_differ() {
  %a = alloca [32 x i8]
  %b = alloca [32 x i8]
  call void @make(ptr %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
  call void @compare(ptr %a)
  call void @compare(ptr %b)
  ret void
}
; The caller sees that the slot is left alone on one path.
define void @not_always_returned(ptr dead_on_unwind noalias writable sret([32 x i8]) %out, i1 %c) {
entry:
  %a = alloca [32 x i8]
  call void @make(ptr %a)
  br i1 %c, label %copy, label %exit
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %a, i64 32, i1 false)
  br label %exit
exit:
  ret void
}
; expected:
; declare void @make(ptr noalias captures(none))
; declare void @use(ptr noalias readonly captures(none))
; declare void @both(ptr noalias captures(none), ptr noalias captures(none))
; declare void @keep(ptr)
; declare void @compare(ptr readonly captures(address))
; define void @original_still_needed() {
;   %a = alloca [32 x i8], align 1
;   %b = alloca [32 x i8], align 1
;   call void @make(ptr %a)
;   call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
;   call void @make(ptr %b)
;   call void @use(ptr %a)
;   ret void
; }
; define void @passed_together() {
;   %a = alloca [32 x i8], align 1
;   %b = alloca [32 x i8], align 1
;   call void @make(ptr %a)
;   call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
;   call void @both(ptr %a, ptr %b)
;   ret void
; }
; define void @escaped_first() {
;   %a = alloca [32 x i8], align 1
;   %b = alloca [32 x i8], align 1
;   call void @keep(ptr %b)
;   call void @make(ptr %a)
;   call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
;   call void @use(ptr %b)
;   ret void
; }
; define void @addresses_differ() {
;   %a = alloca [32 x i8], align 1
;   %b = alloca [32 x i8], align 1
;   call void @make(ptr %a)
;   call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 32, i1 false)
;   call void @compare(ptr %a)
;   call void @compare(ptr %b)
;   ret void
; }
; define void @not_always_returned(ptr dead_on_unwind noalias writable sret([32 x i8]) %out, i1 %c) {
; entry:
;   %a = alloca [32 x i8], align 1
;   call void @make(ptr %a)
;   br i1 %c, label %copy, label %exit
; copy:
;   call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %a, i64 32, i1 false)
;   br label %exit
; exit:
;   ret void
; }
; declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
