; Phis stand on the iterated frontier and keep their variable's name. The slot that never changes needs none.
define i32 @count(i32 %n, i1 %twice) {
entry:
  %i = alloca i32
  %limit = alloca i32
  store i32 0, ptr %i
  store i32 %n, ptr %limit
  br label %loop
loop:
  br i1 %twice, label %extra, label %latch
extra:
  %0 = load i32, ptr %i
  %1 = add i32 %0, 1
  store i32 %1, ptr %i
  %2 = load i32, ptr %limit
  store i32 %2, ptr %limit
  br label %latch
latch:
  %3 = load i32, ptr %i
  %4 = add i32 %3, 1
  store i32 %4, ptr %i
  %5 = load i32, ptr %limit
  %6 = icmp ult i32 %4, %5
  br i1 %6, label %loop, label %exit
exit:
  ret i32 %4
}
; expected:
; define i32 @count(i32 %n, i1 %twice) {
; entry:
;   br label %loop
; loop:
;   %i = phi i32 [ 0, %entry ], [ %i.3, %latch ]
;   br i1 %twice, label %extra, label %latch
; extra:
;   %i.1 = add i32 %i, 1
;   br label %latch
; latch:
;   %i.2 = phi i32 [ %i, %loop ], [ %i.1, %extra ]
;   %i.3 = add i32 %i.2, 1
;   %0 = icmp ult i32 %i.3, %n
;   br i1 %0, label %loop, label %exit
; exit:
;   ret i32 %i.3
; }
