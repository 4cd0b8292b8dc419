; A loop's phi has no sources yet while the body is copied, which says nothing of its value.
define internal i32 @up_to(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}
define i32 @caller() {
  %r = call i32 @up_to(i32 9)
  ret i32 %r
}
; expected:
; define internal i32 @up_to(i32 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;   %next = add i32 %i, 1
;   %more = icmp slt i32 %i, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret i32 %i
; }
; define i32 @caller() {
;   br label %1
; 1:
;   %r = phi i32 [ 0, %0 ], [ %2, %1 ]
;   %2 = add i32 %r, 1
;   %3 = icmp slt i32 %r, 9
;   br i1 %3, label %1, label %4
; 4:
;   br label %5
; 5:
;   ret i32 %r
; }
