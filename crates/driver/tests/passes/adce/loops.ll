; A loop without effect goes if it must make progress, and stays if it may run for ever.
define i32 @finite(i32 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %n
}
define i32 @endless(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %n
}
; expected:
; define i32 @finite(i32 %n) mustprogress {
; entry:
;   br label %loop
; loop:
;   br label %exit
; exit:
;   ret i32 %n
; }
; define i32 @endless(i32 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;   %next = add i32 %i, 2
;   %done = icmp eq i32 %next, %n
;   br i1 %done, label %exit, label %loop
; exit:
;   ret i32 %n
; }
