; Threading a loop's header would give the loop a second entry.
declare i1 @more()
define void @first_time() {
entry:
  br label %header
header:
  %go = phi i1 [ true, %entry ], [ %again, %body ]
  br i1 %go, label %body, label %exit
body:
  %again = call i1 @more()
  br label %header
exit:
  ret void
}
; expected:
; declare i1 @more()
; define void @first_time() {
; entry:
;   br label %header
; header:
;   %go = phi i1 [ true, %entry ], [ %again, %body ]
;   br i1 %go, label %body, label %exit
; body:
;   %again = call i1 @more()
;   br label %header
; exit:
;   ret void
; }
