; passes: tailcallelim<recursion>
; Subtraction does not associate.
define i8 @alternate(i8 %n) {
  %small = icmp eq i8 %n, 0
  br i1 %small, label %base, label %step
base:
  ret i8 0
step:
  %less = add i8 %n, -1
  %rest = call i8 @alternate(i8 %less)
  %difference = sub i8 %n, %rest
  ret i8 %difference
}
; The callee reads the caller's slot while it has one of its own.
define i8 @chain(ptr %outer, i8 %n) {
  %slot = alloca i8
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i8 %n, ptr %slot
  %small = icmp eq i8 %n, 0
  br i1 %small, label %base, label %step
base:
  %value = load i8, ptr %outer
  ret i8 %value
step:
  %less = add i8 %n, -1
  %rest = call i8 @chain(ptr %slot, i8 %less)
  ret i8 %rest
}
; The linker may put another function in this one's place.
define weak void @replaceable() {
  call void @replaceable()
  ret void
}
; expected:
; define i8 @alternate(i8 %n) {
;   %small = icmp eq i8 %n, 0
;   br i1 %small, label %base, label %step
; base:
;   ret i8 0
; step:
;   %less = add i8 %n, -1
;   %rest = call i8 @alternate(i8 %less)
;   %difference = sub i8 %n, %rest
;   ret i8 %difference
; }
; define i8 @chain(ptr %outer, i8 %n) {
;   %slot = alloca i8, align 1
;   call void @llvm.lifetime.start.p0(ptr %slot)
;   store i8 %n, ptr %slot, align 1
;   %small = icmp eq i8 %n, 0
;   br i1 %small, label %base, label %step
; base:
;   %value = load i8, ptr %outer, align 1
;   ret i8 %value
; step:
;   %less = add i8 %n, -1
;   %rest = call i8 @chain(ptr %slot, i8 %less)
;   ret i8 %rest
; }
; define weak void @replaceable() {
;   call void @replaceable()
;   ret void
; }
; declare void @llvm.lifetime.start.p0(ptr)
