; Polling counts as progress, so the inner loop may never end, and the division stays behind it.
define i64 @polls(i64 %a, i64 %b, i64 %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %wait
wait:
  %ready = call i1 @ready()
  br i1 %ready, label %latch, label %wait, !llvm.loop !0
latch:
  %step = udiv i64 %a, %b
  %next = add i64 %i, %step
  %more = icmp ult i64 %next, %n
  br i1 %more, label %outer, label %exit
exit:
  ret i64 %next
}

declare i1 @ready() nounwind willreturn

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
; expected:
; define i64 @polls(i64 %a, i64 %b, i64 %n) {
; entry:
;   br label %outer
; outer:
;   %i = phi i64 [ 0, %entry ], [ %next, %latch ]
;   br label %wait
; wait:
;   %ready = call i1 @ready()
;   br i1 %ready, label %latch, label %wait, !llvm.loop !1
; latch:
;   %step = udiv i64 %a, %b
;   %next = add i64 %i, %step
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %outer, label %exit
; exit:
;   ret i64 %next
; }
; !1 = distinct !{!1, !0}
; declare i1 @ready() nounwind willreturn
; !0 = !{!"llvm.loop.mustprogress"}
