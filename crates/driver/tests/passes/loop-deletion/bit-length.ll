define i32 @bits(i32 %x) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %x, %entry ], [ %half, %loop ]
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %half = lshr i32 %rest, 1
  %next = add i32 %count, 1
  %more = icmp ne i32 %half, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}
define i8 @above_three(i16 %x) {
entry:
  br label %loop
loop:
  %rest = phi i16 [ %x, %entry ], [ %half, %loop ]
  %count = phi i8 [ 0, %entry ], [ %next, %loop ]
  %half = lshr i16 %rest, 1
  %next = add i8 %count, 1
  %more = icmp ugt i16 %rest, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %count
}
define i32 @from_a_constant() {
entry:
  br label %loop
loop:
  %rest = phi i32 [ -1, %entry ], [ %half, %loop ]
  %half = lshr i32 %rest, 1
  %more = icmp ugt i32 %half, 7
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %half
}
; expected:
; define i32 @bits(i32 %x) {
; entry:
;   %0 = lshr i32 %x, 1
;   %1 = call i32 @llvm.ctlz.i32(i32 %0, i1 false)
;   %2 = sub i32 32, %1
;   %next = sub i32 33, %1
;   br label %exit
; exit:
;   ret i32 %next
; }
; define i8 @above_three(i16 %x) {
; entry:
;   %0 = lshr i16 %x, 2
;   %1 = call i16 @llvm.ctlz.i16(i16 %0, i1 false)
;   %2 = sub i16 16, %1
;   %count = trunc i16 %2 to i8
;   br label %exit
; exit:
;   ret i8 %count
; }
; define i32 @from_a_constant() {
; entry:
;   br label %exit
; exit:
;   ret i32 7
; }
; declare i16 @llvm.ctlz.i16(i16, i1)
; declare i32 @llvm.ctlz.i32(i32, i1)
