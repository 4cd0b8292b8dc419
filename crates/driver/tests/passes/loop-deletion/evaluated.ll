; A loop with no trip count goes if its constants give its results.
define i32 @digits() {
entry:
  br label %loop
loop:
  %rest = phi i32 [ 40213, %entry ], [ %less, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %less = udiv i32 %rest, 10
  %more = add i32 %count, 1
  %again = icmp ne i32 %less, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %more
}
; One that its constants never end stays.
define i32 @endless() {
entry:
  br label %loop
loop:
  %state = phi i32 [ 1, %entry ], [ %next, %loop ]
  %next = mul i32 %state, 3
  %again = icmp ne i32 %next, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %state
}
; expected:
; define i32 @digits() {
; entry:
;   br label %exit
; exit:
;   ret i32 5
; }
; define i32 @endless() {
; entry:
;   br label %loop
; loop:
;   %state = phi i32 [ 1, %entry ], [ %next, %loop ]
;   %next = mul i32 %state, 3
;   %again = icmp ne i32 %next, 0
;   br i1 %again, label %loop, label %exit
; exit:
;   ret i32 %state
; }
