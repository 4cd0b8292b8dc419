; The phi is used after its next value is made, so the move may run on the back edge alone.
define i8 @lost_copy(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %again = icmp ult i8 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i8 %i
}

; Here it is not, so both share a slot and the edge stays whole.
define i8 @counter(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %again = icmp ult i8 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i8 %next
}
; expected:
; define i8 @lost_copy(i8 %n) {
; entry:
;   %0 = alloca i8, align 1
;   store i8 0, ptr %0, align 1
;   br label %loop
; loop:
;   %1 = load i8, ptr %0, align 1
;   %next = add i8 %1, 1
;   %again = icmp ult i8 %next, %n
;   br i1 %again, label %2, label %exit
; 2:
;   store i8 %next, ptr %0, align 1
;   br label %loop
; exit:
;   %3 = load i8, ptr %0, align 1
;   ret i8 %3
; }
; define i8 @counter(i8 %n) {
; entry:
;   %0 = alloca i8, align 1
;   store i8 0, ptr %0, align 1
;   br label %loop
; loop:
;   %1 = load i8, ptr %0, align 1
;   %next = add i8 %1, 1
;   store i8 %next, ptr %0, align 1
;   %2 = load i8, ptr %0, align 1
;   %again = icmp ult i8 %2, %n
;   br i1 %again, label %loop, label %exit
; exit:
;   %3 = load i8, ptr %0, align 1
;   ret i8 %3
; }
