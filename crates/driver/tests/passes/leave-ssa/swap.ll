; The phis exchange their values, which takes a third slot.
define i8 @swap(i8 %x, i8 %y) {
entry:
  br label %loop
loop:
  %a = phi i8 [ %x, %entry ], [ %b, %loop ]
  %b = phi i8 [ %y, %entry ], [ %a, %loop ]
  %again = icmp ugt i8 %a, %b
  br i1 %again, label %loop, label %exit
exit:
  %difference = sub i8 %b, %a
  ret i8 %difference
}
; expected:
; define i8 @swap(i8 %x, i8 %y) {
; entry:
;   %0 = alloca i8, align 1
;   %1 = alloca i8, align 1
;   %2 = alloca i8, align 1
;   store i8 %x, ptr %0, align 1
;   store i8 %y, ptr %1, align 1
;   br label %loop
; loop:
;   %3 = load i8, ptr %1, align 1
;   %4 = load i8, ptr %0, align 1
;   %again = icmp ugt i8 %4, %3
;   br i1 %again, label %5, label %exit
; 5:
;   %6 = load i8, ptr %0, align 1
;   store i8 %6, ptr %2, align 1
;   %7 = load i8, ptr %1, align 1
;   store i8 %7, ptr %0, align 1
;   %8 = load i8, ptr %2, align 1
;   store i8 %8, ptr %1, align 1
;   br label %loop
; exit:
;   %9 = load i8, ptr %1, align 1
;   %10 = load i8, ptr %0, align 1
;   %difference = sub i8 %9, %10
;   ret i8 %difference
; }
