; A store may leave the loop past an earlier store of another type, but not past a later one.
define void @later(ptr %flag, ptr %cells, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store float 2.5, ptr %flag, !tbaa !4
  %cell = getelementptr i32, ptr %cells, i64 %i
  store i32 7, ptr %cell, !tbaa !3
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @earlier(ptr %flag, ptr %cells, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr i32, ptr %cells, i64 %i
  store i32 7, ptr %cell, !tbaa !3
  store float 2.5, ptr %flag, !tbaa !4
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
; expected:
; define void @later(ptr %flag, ptr %cells, i64 %count) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   store float 2.500000e+00, ptr %flag, align 4, !tbaa !4
;   %cell = getelementptr [4 x i8], ptr %cells, i64 %i
;   store i32 7, ptr %cell, align 4, !tbaa !3
;   %next = add i64 %i, 1
;   %more = icmp ult i64 %next, %count
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; }
; define void @earlier(ptr %flag, ptr %cells, i64 %count) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %cell = getelementptr [4 x i8], ptr %cells, i64 %i
;   store i32 7, ptr %cell, align 4, !tbaa !3
;   %next = add i64 %i, 1
;   %more = icmp ult i64 %next, %count
;   br i1 %more, label %loop, label %done
; done:
;   store float 2.500000e+00, ptr %flag, align 4, !tbaa !4
;   ret void
; }
; !0 = !{!"root"}
; !1 = !{!"int", !0, i64 0}
; !2 = !{!"float", !0, i64 0}
; !3 = !{!1, !1, i64 0}
; !4 = !{!2, !2, i64 0}
