; passes: simple-loop-unswitch,licm
; The loop may never branch on the condition, so that is frozen.
define void @versions(ptr %out, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %late = icmp ugt i64 %i, 2
  br i1 %late, label %choose, label %latch
choose:
  br i1 %c, label %arm, label %latch
arm:
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 1, ptr %at
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A hint forbids it.
define void @hinted(ptr %out, i1 %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %late = icmp ugt i64 %i, 2
  br i1 %late, label %choose, label %latch
choose:
  br i1 %c, label %arm, label %latch
arm:
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 1, ptr %at
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.disable_nonforced"}
; expected:
; define void @versions(ptr %out, i1 %c, i64 %n) {
; entry:
;   %0 = freeze i1 %c
;   br i1 %0, label %1, label %3
; 1:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %1 ], [ %next, %latch ]
;   %late = icmp ugt i64 %i, 2
;   br i1 %late, label %choose, label %latch
; choose:
;   br label %arm
; arm:
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 1, ptr %at, align 4
;   br label %latch
; latch:
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %2
; 2:
;   br label %exit
; 3:
;   br label %4
; 4:
;   %i.1 = phi i64 [ 0, %3 ], [ %next.3, %6 ]
;   %late.2 = icmp ugt i64 %i.1, 2
;   br i1 %late.2, label %5, label %6
; 5:
;   br label %6
; 6:
;   %next.3 = add nuw i64 %i.1, 1
;   %more.4 = icmp ne i64 %next.3, %n
;   br i1 %more.4, label %4, label %7
; 7:
;   br label %exit
; exit:
;   ret void
; }
; define void @hinted(ptr %out, i1 %c, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %latch ]
;   %late = icmp ugt i64 %i, 2
;   br i1 %late, label %choose, label %latch
; choose:
;   br i1 %c, label %arm, label %latch
; arm:
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 1, ptr %at, align 4
;   br label %latch
; latch:
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !1
; exit:
;   ret void
; }
; !1 = distinct !{!1, !0}
; !0 = !{!"llvm.loop.disable_nonforced"}
