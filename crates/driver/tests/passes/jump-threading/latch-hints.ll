; Of the latch's two copies, only the one that goes round again keeps the loop's hints.
declare i1 @ask()
define void @f() {
entry:
  br label %loop
loop:
  %again = call i1 @ask()
  br i1 %again, label %more, label %latch
more:
  %ignored = call i1 @ask()
  br label %latch
latch:
  br i1 %again, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
; expected:
; declare i1 @ask()
; define void @f() {
; entry:
;   br label %loop
; loop:
;   %again = call i1 @ask()
;   br i1 %again, label %more, label %1
; more:
;   %ignored = call i1 @ask()
;   br label %0
; 0:
;   br label %loop, !llvm.loop !1
; 1:
;   br label %exit
; exit:
;   ret void
; }
; !1 = distinct !{!1, !0}
; !0 = !{!"llvm.loop.mustprogress"}
