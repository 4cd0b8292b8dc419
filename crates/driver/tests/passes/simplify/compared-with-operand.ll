; A result equals one operand just when the other is zero, except in x - y = y.
declare void @use(i1, i1, i1, i1)
define void @f(i32 %x, i32 %y) {
  %sum = add i32 %x, %y
  %a = icmp eq i32 %sum, %y
  %toggled = xor i32 %x, %y
  %b = icmp ne i32 %y, %toggled
  %difference = sub i32 %x, %y
  %c = icmp eq i32 %difference, %x
  %d = icmp eq i32 %difference, %y
  call void @use(i1 %a, i1 %b, i1 %c, i1 %d)
  ret void
}
; expected:
; declare void @use(i1, i1, i1, i1)
; define void @f(i32 %x, i32 %y) {
;   %sum = add i32 %x, %y
;   %a = icmp eq i32 %x, 0
;   %toggled = xor i32 %x, %y
;   %b = icmp ne i32 %x, 0
;   %difference = sub i32 %x, %y
;   %c = icmp eq i32 %y, 0
;   %d = icmp eq i32 %difference, %y
;   call void @use(i1 %a, i1 %b, i1 %c, i1 %d)
;   ret void
; }
