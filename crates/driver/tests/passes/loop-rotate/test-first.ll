; The test is copied as a guard, and the hints follow the back edge.
define i32 @sum(ptr %p, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %total, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %x = load i32, ptr %p
  %total = add i32 %sum, %x
  %next = add nsw i32 %i, 1
  br label %test, !llvm.loop !0
exit:
  ret i32 %sum
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
; expected:
; define i32 @sum(ptr %p, i32 %n) {
; entry:
;   %more = icmp slt i32 0, %n
;   br i1 %more, label %0, label %exit
; 0:
;   br label %body
; body:
;   %sum = phi i32 [ 0, %0 ], [ %total, %body ]
;   %i = phi i32 [ 0, %0 ], [ %next, %body ]
;   %x = load i32, ptr %p, align 4
;   %total = add i32 %sum, %x
;   %next = add nsw i32 %i, 1
;   %more.1 = icmp slt i32 %next, %n
;   br i1 %more.1, label %body, label %1, !llvm.loop !1
; 1:
;   br label %exit
; exit:
;   %sum.2 = phi i32 [ 0, %entry ], [ %total, %1 ]
;   ret i32 %sum.2
; }
; !1 = distinct !{!1, !0}
; !0 = !{!"llvm.loop.mustprogress"}
