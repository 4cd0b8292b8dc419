; The pointer follows from the trip count.
define ptr @advance(ptr %start, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = phi ptr [ %start, %entry ], [ %q, %loop ]
  %q = getelementptr i8, ptr %p, i64 12
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %q
}

; A sum does not, but the loop is known to end.
define i64 @sum(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i64 [ 0, %entry ], [ %t, %loop ]
  %t = xor i64 %s, %i
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %t
}

; This one never ends if the bound is odd.
define void @endless(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 2
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define ptr @advance(ptr %start, i64 %n) {
; entry:
;   %0 = add i64 %n, -1
;   %1 = mul i64 %0, 12
;   %2 = mul i64 %n, 12
;   %q = getelementptr i8, ptr %start, i64 %2
;   br label %exit
; exit:
;   ret ptr %q
; }
; define i64 @sum(i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %s = phi i64 [ 0, %entry ], [ %t, %loop ]
;   %t = xor i64 %s, %i
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !0
; exit:
;   ret i64 %t
; }
; !0 = distinct !{!0, !{!"llvm.loop.mustprogress"}}
; define void @endless(i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %next = add i64 %i, 2
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
