; Only one back edge changes `%row`, so the other makes an inner loop.
declare i1 @more()
define i32 @nest() {
entry:
  br label %header
header:
  %row = phi i32 [ 0, %entry ], [ %row, %s6 ], [ %next, %outer ]
  br label %s0
s0:
  %c0 = call i1 @more()
  br i1 %c0, label %s1, label %exit
s1:
  %c1 = call i1 @more()
  br i1 %c1, label %s2, label %exit
s2:
  %c2 = call i1 @more()
  br i1 %c2, label %s3, label %exit
s3:
  %c3 = call i1 @more()
  br i1 %c3, label %s4, label %exit
s4:
  %c4 = call i1 @more()
  br i1 %c4, label %s5, label %exit
s5:
  %c5 = call i1 @more()
  br i1 %c5, label %s6, label %exit
s6:
  %again = call i1 @more()
  br i1 %again, label %header, label %outer
outer:
  %next = add i32 %row, 1
  %goes_on = call i1 @more()
  br i1 %goes_on, label %header, label %exit
exit:
  ret i32 %row
}
; expected:
; declare i1 @more()
; define i32 @nest() {
; entry:
;   br label %0
; 0:
;   %row = phi i32 [ 0, %entry ], [ %next, %outer ]
;   br label %header
; header:
;   %row.1 = phi i32 [ %row, %0 ], [ %row.1, %s6 ]
;   br label %s0
; s0:
;   %c0 = call i1 @more()
;   br i1 %c0, label %s1, label %2
; s1:
;   %c1 = call i1 @more()
;   br i1 %c1, label %s2, label %2
; s2:
;   %c2 = call i1 @more()
;   br i1 %c2, label %s3, label %2
; s3:
;   %c3 = call i1 @more()
;   br i1 %c3, label %s4, label %2
; s4:
;   %c4 = call i1 @more()
;   br i1 %c4, label %s5, label %2
; s5:
;   %c5 = call i1 @more()
;   br i1 %c5, label %s6, label %2
; s6:
;   %again = call i1 @more()
;   br i1 %again, label %header, label %outer
; outer:
;   %next = add i32 %row.1, 1
;   %goes_on = call i1 @more()
;   br i1 %goes_on, label %0, label %1
; 1:
;   br label %exit
; 2:
;   br label %exit
; exit:
;   ret i32 %row.1
; }
