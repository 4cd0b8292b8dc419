; The low byte decides each comparison, although the others are undef.
define i32 @f(ptr %p) {
entry:
  %a = alloca i32
  store i8 9, ptr %a
  %x = load i32, ptr %a
  %c1 = icmp eq i32 %x, 1
  br i1 %c1, label %y, label %b1
b1:
  %c2 = icmp eq i32 %x, 2
  br i1 %c2, label %y, label %b2
b2:
  %c3 = icmp eq i32 %x, 70
  br i1 %c3, label %y, label %n
y:
  store i32 0, ptr %p
  ret i32 1
n:
  ret i32 0
}
; expected:
; define i32 @f(ptr %p) {
; entry:
;   %a = alloca i32, align 4
;   store i8 9, ptr %a, align 1
;   %x = load i32, ptr %a, align 4
;   %0 = freeze i32 %x
;   switch i32 %0, label %1 [
;     i32 1, label %2
;     i32 2, label %3
;     i32 70, label %4
;   ]
; 1:
;   br label %n
; n:
;   ret i32 0
; 2:
;   br label %y
; 3:
;   br label %y
; 4:
;   br label %y
; y:
;   store i32 0, ptr %p, align 4
;   ret i32 1
; }
