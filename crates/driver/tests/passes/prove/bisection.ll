; passes: prove,simplify,simplifycfg,dce
; The upper end only falls from the length, and the midpoint is below it.
declare void @out_of_bounds() noreturn
declare i1 @goes_right(i64)
define i64 @search(i64 noundef %length) {
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %low, %left ], [ %above, %right ]
  %high = phi i64 [ %length, %entry ], [ %middle, %left ], [ %high, %right ]
  %open = icmp ult i64 %low, %high
  br i1 %open, label %body, label %exit
body:
  %width = sub i64 %high, %low
  %half = lshr i64 %width, 1
  %middle = add i64 %low, %half
  %inside = icmp ult i64 %middle, %length
  br i1 %inside, label %probe, label %fail
probe:
  %way = call i1 @goes_right(i64 %middle)
  br i1 %way, label %right, label %left
left:
  br label %loop
right:
  %above = add i64 %middle, 1
  br label %loop
fail:
  call void @out_of_bounds()
  unreachable
exit:
  ret i64 %low
}
; expected:
; declare void @out_of_bounds() noreturn
; declare i1 @goes_right(i64)
; define i64 @search(i64 noundef %length) {
; entry:
;   br label %loop
; loop:
;   %low = phi i64 [ 0, %entry ], [ %low, %body ], [ %above, %right ]
;   %high = phi i64 [ %length, %entry ], [ %middle, %body ], [ %high, %right ]
;   %open = icmp ult i64 %low, %high
;   br i1 %open, label %body, label %exit
; body:
;   %width = sub i64 %high, %low
;   %half = lshr i64 %width, 1
;   %middle = add i64 %low, %half
;   %way = call i1 @goes_right(i64 %middle)
;   br i1 %way, label %right, label %loop
; right:
;   %above = add i64 %middle, 1
;   br label %loop
; exit:
;   ret i64 %low
; }
