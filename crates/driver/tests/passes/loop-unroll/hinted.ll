; passes: loop-unroll<partial>
; The copies keep the early exit, and lose the test of the counter.
define i32 @thrice(i32 %x, i8 %n) {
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
!1 = !{!"llvm.loop.unroll.count", i32 3}
; expected:
; define i32 @thrice(i32 %x, i8 %n) {
; entry:
;   %0 = freeze i8 %n
;   %1 = add i8 %0, -1
;   %2 = zext i8 %1 to i64
;   %3 = udiv i64 %2, 3
;   %4 = icmp ugt i8 %1, 2
;   br i1 %4, label %5, label %14
; 5:
;   %6 = phi i64 [ %3, %entry ], [ %12, %11 ]
;   %i = phi i8 [ 0, %entry ], [ %next.11, %11 ]
;   %p = phi i32 [ %x, %entry ], [ %q.10, %11 ]
;   %big = icmp eq i32 %p, 81
;   br i1 %big, label %exit, label %7
; 7:
;   %q = mul i32 %p, 3
;   %next = add i8 %i, 1
;   %more = icmp ne i8 %next, %n
;   br label %8
; 8:
;   %i.1 = phi i8 [ %next, %7 ]
;   %p.2 = phi i32 [ %q, %7 ]
;   %big.3 = icmp eq i32 %p.2, 81
;   br i1 %big.3, label %exit, label %9
; 9:
;   %q.4 = mul i32 %p.2, 3
;   %next.5 = add i8 %i.1, 1
;   %more.6 = icmp ne i8 %next.5, %n
;   br label %10
; 10:
;   %i.7 = phi i8 [ %next.5, %9 ]
;   %p.8 = phi i32 [ %q.4, %9 ]
;   %big.9 = icmp eq i32 %p.8, 81
;   br i1 %big.9, label %exit, label %11
; 11:
;   %q.10 = mul i32 %p.8, 3
;   %next.11 = add i8 %i.7, 1
;   %more.12 = icmp ne i8 %next.11, %n
;   %12 = add i64 %6, -1
;   %13 = icmp ne i64 %12, 0
;   br i1 %13, label %5, label %14, !llvm.loop !1
; 14:
;   %p.13 = phi i32 [ %x, %entry ], [ %q.10, %11 ]
;   %i.14 = phi i8 [ 0, %entry ], [ %next.11, %11 ]
;   br label %loop
; loop:
;   %i.15 = phi i8 [ %i.14, %14 ], [ %next.19, %go ]
;   %p.16 = phi i32 [ %p.13, %14 ], [ %q.18, %go ]
;   %big.17 = icmp eq i32 %p.16, 81
;   br i1 %big.17, label %exit, label %go
; go:
;   %q.18 = mul i32 %p.16, 3
;   %next.19 = add i8 %i.15, 1
;   %more.20 = icmp ne i8 %next.19, %n
;   br i1 %more.20, label %loop, label %exit, !llvm.loop !2
; exit:
;   %p.21 = phi i32 [ %p, %5 ], [ %p.2, %8 ], [ %p.8, %10 ], [ %p.16, %loop ], [ %p.16, %go ]
;   ret i32 %p.21
; }
; !1 = distinct !{!1, !0, !{!"llvm.loop.unroll.disable"}}
; !2 = distinct !{!2, !0, !{!"llvm.loop.unroll.disable"}}
; !0 = !{!"llvm.loop.unroll.count", i32 3}
