; The inner loop is gone. Its promise to end must not pass to the outer one.
define void @stale(ptr %p) {
entry:
  br label %outer
outer:
  %x = load i32, ptr %p
  switch i32 %x, label %exit [ i32 0, label %latch
                               i32 1, label %once ]
once:
  store i32 2, ptr %p
  br label %latch, !llvm.loop !0
latch:
  br label %outer
exit:
  ret void
}

; One branch cannot be the latch of both loops, since only the inner one has hints.
define void @nested(ptr %p, ptr %q) {
entry:
  br label %outer
outer:
  %x = load i1, ptr %p
  br i1 %x, label %inner, label %exit
inner:
  %y = load i1, ptr %q
  br i1 %y, label %inner, label %latch, !llvm.loop !0
latch:
  br label %outer
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
; expected:
; define void @stale(ptr %p) {
; entry:
;   br label %outer
; outer:
;   %x = load i32, ptr %p, align 4
;   switch i32 %x, label %exit [
;     i32 0, label %outer
;     i32 1, label %once
;   ]
; exit:
;   ret void
; once:
;   store i32 2, ptr %p, align 4
;   br label %outer
; }
; define void @nested(ptr %p, ptr %q) {
; entry:
;   br label %outer
; outer:
;   %x = load i1, ptr %p, align 1
;   br i1 %x, label %inner, label %exit
; inner:
;   %y = load i1, ptr %q, align 1
;   br i1 %y, label %inner, label %latch, !llvm.loop !1
; latch:
;   br label %outer
; exit:
;   ret void
; }
; !1 = distinct !{!1, !0}
; !0 = !{!"llvm.loop.mustprogress"}
