; passes: loop-unroll<full>
; It is too long.
define void @long(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 1000
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A hint forbids it.
define void @hinted(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 2
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
; expected:
; define void @long(ptr %out) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 1, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ult i64 %next, 1000
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @hinted(ptr %out) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 1, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ult i64 %next, 2
;   br i1 %more, label %loop, label %exit, !llvm.loop !1
; exit:
;   ret void
; }
; !1 = distinct !{!1, !0}
; !0 = !{!"llvm.loop.unroll.disable"}
