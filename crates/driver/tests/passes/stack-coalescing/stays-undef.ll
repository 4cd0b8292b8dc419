declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; The half that is never written is undef, and not the poison that the return slot held.
define void @half(ptr dead_on_unwind noalias writable dereferenceable(16) %result, i64 %x) {
  %pair = alloca [16 x i8]
  store <2 x i64> poison, ptr %result, align 1
  call void @llvm.lifetime.start.p0(ptr %pair)
  store i64 %x, ptr %pair, align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %pair, i64 16, i1 false)
  call void @llvm.lifetime.end.p0(ptr %pair)
  ret void
}

; The same for a slot that lives from the start, and whatever the caller left there.
define void @unmarked(ptr dead_on_unwind noalias writable dereferenceable(16) %result, i64 %x) {
  %pair = alloca [16 x i8]
  store i64 %x, ptr %pair, align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %pair, i64 16, i1 false)
  ret void
}
; expected:
; define void @half(ptr dead_on_unwind noalias writable dereferenceable(16) %result, i64 %x) {
;   store <2 x i64> poison, ptr %result, align 1
;   call void @llvm.memset.p0.i64(ptr %result, i8 undef, i64 16, i1 false)
;   store i64 %x, ptr %result, align 1
;   ret void
; }
; define void @unmarked(ptr dead_on_unwind noalias writable dereferenceable(16) %result, i64 %x) {
;   call void @llvm.memset.p0.i64(ptr %result, i8 undef, i64 16, i1 false)
;   store i64 %x, ptr %result, align 1
;   ret void
; }
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
