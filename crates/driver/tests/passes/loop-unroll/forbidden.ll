; passes: loop-unroll<partial>
define i32 @once(i32 %x, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %go ]
  %p = phi i32 [ %x, %entry ], [ %q, %go ]
  %big = icmp eq i32 %p, 81
  br i1 %big, label %exit, label %go
go:
  %q = mul i32 %p, 3
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret i32 %p
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
; expected:
; define i32 @once(i32 %x, i8 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i8 [ 0, %entry ], [ %next, %go ]
;   %p = phi i32 [ %x, %entry ], [ %q, %go ]
;   %big = icmp eq i32 %p, 81
;   br i1 %big, label %exit, label %go
; go:
;   %q = mul i32 %p, 3
;   %next = add i8 %i, 1
;   %more = icmp ne i8 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !1
; exit:
;   ret i32 %p
; }
; !1 = distinct !{!1, !0}
; !0 = !{!"llvm.loop.unroll.disable"}
