; What a load promised of a pointer survives the load.
define ptr @promised(ptr %p) {
  %slot = alloca ptr
  store ptr %p, ptr %slot
  %q = load ptr, ptr %slot, !nonnull !{}, !noundef !{}
  ret ptr %q
}
; expected:
; define ptr @promised(ptr %p) {
;   %1 = icmp ne ptr %p, null
;   call void @llvm.assume(i1 %1)
;   ret ptr %p
; }
; declare void @llvm.assume(i1)
