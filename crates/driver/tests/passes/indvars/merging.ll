; passes: indvars,simplify
; The counter that remains keeps only the flags of both. It starts below its bound, so it ends on it.
define void @twins(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 0, %entry ], [ %k, %loop ]
  %k = add i64 %j, 1
  store volatile i64 %j, ptr %out
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @twins(ptr %out) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %k, %loop ]
;   %k = add i64 %i, 1
;   store volatile i64 %i, ptr %out, align 8
;   %more = icmp ne i64 %k, 100
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
