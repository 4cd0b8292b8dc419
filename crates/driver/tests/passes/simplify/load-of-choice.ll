declare void @release(ptr)
define i32 @least(ptr %p, i32 %limit) {
  %slot = alloca i32
  %a = load i32, ptr %p
  store i32 %limit, ptr %slot
  %less = icmp slt i32 %limit, %a
  %either = select i1 %less, ptr %slot, ptr %p
  %result = load i32, ptr %either
  ret i32 %result
}
; The pointer was good, but may be so no longer.
define i32 @freed(ptr %p, i1 %c) {
  %slot = alloca i32
  %a = load i32, ptr %p
  store i32 %a, ptr %slot
  call void @release(ptr %p)
  %either = select i1 %c, ptr %slot, ptr %p
  %result = load i32, ptr %either
  ret i32 %result
}
; Only one byte is known to be there.
define i32 @wider(ptr %p, i1 %c) {
  %slot = alloca i32
  store i32 0, ptr %slot
  store i8 0, ptr %p, align 4
  %either = select i1 %c, ptr %slot, ptr %p
  %result = load i32, ptr %either
  ret i32 %result
}
; expected:
; declare void @release(ptr)
; define i32 @least(ptr %p, i32 %limit) {
;   %slot = alloca i32, align 4
;   %a = load i32, ptr %p, align 4
;   store i32 %limit, ptr %slot, align 4
;   %less = icmp slt i32 %limit, %a
;   %either = select i1 %less, ptr %slot, ptr %p
;   %result = call i32 @llvm.smin.i32(i32 %limit, i32 %a)
;   ret i32 %result
; }
; define i32 @freed(ptr %p, i1 %c) {
;   %slot = alloca i32, align 4
;   %a = load i32, ptr %p, align 4
;   store i32 %a, ptr %slot, align 4
;   call void @release(ptr %p)
;   %either = select i1 %c, ptr %slot, ptr %p
;   %result = load i32, ptr %either, align 4
;   ret i32 %result
; }
; define i32 @wider(ptr %p, i1 %c) {
;   %slot = alloca i32, align 4
;   store i32 0, ptr %slot, align 4
;   store i8 0, ptr %p, align 4
;   %either = select i1 %c, ptr %slot, ptr %p
;   %result = load i32, ptr %either, align 4
;   ret i32 %result
; }
; declare i32 @llvm.smin.i32(i32, i32)
