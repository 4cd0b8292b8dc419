; passes: licm,load-pre
; If %late is never true, %p may be %q. So the tag of %x says nothing of %y.
define i32 @guarded(ptr align 4 dereferenceable(4) %p, ptr %q, i64 %n) {
entry:
  store i32 1, ptr %p, !tbaa !0
  store float 2.0, ptr %q, !tbaa !3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %late = icmp ugt i64 %i, 5
  br i1 %late, label %arm, label %latch
arm:
  %x = load i32, ptr %p, !tbaa !0
  br label %latch
latch:
  %v = phi i32 [ %x, %arm ], [ 0, %loop ]
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %y = load i32, ptr %p
  %sum = add i32 %y, %v
  ret i32 %sum
}

; The same goes for the load that promotion puts in front of the loop.
define void @promoted(ptr align 4 dereferenceable(4) %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %late = icmp ugt i64 %i, 5
  br i1 %late, label %arm, label %latch
arm:
  %x = load i32, ptr %p, !tbaa !0
  %y = add i32 %x, 1
  store i32 %y, ptr %p, !tbaa !0
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
!3 = !{!4, !4, i64 0}
!4 = !{!"float", !2, i64 0}
; expected:
; define i32 @guarded(ptr align 4 dereferenceable(4) %p, ptr %q, i64 %n) {
; entry:
;   store i32 1, ptr %p, align 4, !tbaa !0
;   store float 2.000000e+00, ptr %q, align 4, !tbaa !3
;   %x = load i32, ptr %p, align 4
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %latch ]
;   %late = icmp ugt i64 %i, 5
;   br i1 %late, label %arm, label %latch
; arm:
;   br label %latch
; latch:
;   %v = phi i32 [ 0, %loop ], [ %x, %arm ]
;   %next = add i64 %i, 1
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   %sum = add i32 %x, %v
;   ret i32 %sum
; }
; define void @promoted(ptr align 4 dereferenceable(4) %p, i64 %n) {
; entry:
;   %0 = load i32, ptr %p, align 4
;   br label %loop
; loop:
;   %x = phi i32 [ %0, %entry ], [ %1, %latch ]
;   %i = phi i64 [ 0, %entry ], [ %next, %latch ]
;   %late = icmp ugt i64 %i, 5
;   br i1 %late, label %arm, label %latch
; arm:
;   %y = add i32 %x, 1
;   store i32 %y, ptr %p, align 4, !tbaa !0
;   br label %latch
; latch:
;   %1 = phi i32 [ %x, %loop ], [ %y, %arm ]
;   %next = add i64 %i, 1
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; !0 = !{!1, !1, i64 0}
; !1 = !{!"int", !2, i64 0}
; !2 = !{!"root"}
; !3 = !{!4, !4, i64 0}
; !4 = !{!"float", !2, i64 0}
