; Two loops share a header, and only the inner one must end. Once their tests are joined, that is not promised.
define void @joined(i1 %a, i1 %b) {
entry:
  br label %loop
loop:
  br i1 %a, label %loop, label %outer, !llvm.loop !0
outer:
  br i1 %b, label %loop, label %exit
exit:
  ret void
}

define void @flattened(ptr %p, i1 %a) {
entry:
  br label %loop
loop:
  %x = load i1, ptr %p
  br i1 %x, label %exit, label %inner
inner:
  br i1 %a, label %loop, label %outer, !llvm.loop !0
outer:
  br label %loop
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
; expected:
; define void @joined(i1 %a, i1 %b) {
; entry:
;   br label %loop
; loop:
;   %0 = select i1 %a, i1 true, i1 %b
;   br i1 %0, label %loop, label %exit
; exit:
;   ret void
; }
; define void @flattened(ptr %p, i1 %a) {
; entry:
;   br label %loop
; loop:
;   %x = load i1, ptr %p, align 1
;   br i1 %x, label %exit, label %inner
; exit:
;   ret void
; inner:
;   br label %loop
; }
