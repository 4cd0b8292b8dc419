; passes: loop-unroll<partial>
; A tiny loop needs no hint, unless it makes a call or its function is to be kept small.
declare void @note()
define i32 @tiny(ptr %numbers, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr i32, ptr %numbers, i64 %i
  %number = load i32, ptr %at
  %more = add i32 %sum, %number
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}
define float @calls(ptr %numbers, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %at = getelementptr float, ptr %numbers, i64 %i
  %number = load float, ptr %at
  %more = fadd float %sum, %number
  call void @note()
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret float %more
}
define float @small(ptr %numbers, i64 %count) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %more, %loop ]
  %at = getelementptr float, ptr %numbers, i64 %i
  %number = load float, ptr %at
  %more = fadd float %sum, %number
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret float %more
}
; expected:
; declare void @note()
; define i32 @tiny(ptr %numbers, i64 %count) {
; entry:
;   %0 = freeze i64 %count
;   %1 = add i64 %0, -1
;   %2 = lshr i64 %1, 2
;   %3 = icmp ugt i64 %1, 3
;   br i1 %3, label %4, label %11
; 4:
;   %5 = phi i64 [ %2, %entry ], [ %9, %8 ]
;   %i = phi i64 [ 0, %entry ], [ %next.20, %8 ]
;   %sum = phi i32 [ 0, %entry ], [ %more.19, %8 ]
;   %at = getelementptr [4 x i8], ptr %numbers, i64 %i
;   %number = load i32, ptr %at, align 4
;   %more = add i32 %sum, %number
;   %next = add i64 %i, 1
;   %done = icmp eq i64 %next, %count
;   br label %6
; 6:
;   %i.1 = phi i64 [ %next, %4 ]
;   %sum.2 = phi i32 [ %more, %4 ]
;   %at.3 = getelementptr [4 x i8], ptr %numbers, i64 %i.1
;   %number.4 = load i32, ptr %at.3, align 4
;   %more.5 = add i32 %sum.2, %number.4
;   %next.6 = add i64 %i.1, 1
;   %done.7 = icmp eq i64 %next.6, %count
;   br label %7
; 7:
;   %i.8 = phi i64 [ %next.6, %6 ]
;   %sum.9 = phi i32 [ %more.5, %6 ]
;   %at.10 = getelementptr [4 x i8], ptr %numbers, i64 %i.8
;   %number.11 = load i32, ptr %at.10, align 4
;   %more.12 = add i32 %sum.9, %number.11
;   %next.13 = add i64 %i.8, 1
;   %done.14 = icmp eq i64 %next.13, %count
;   br label %8
; 8:
;   %i.15 = phi i64 [ %next.13, %7 ]
;   %sum.16 = phi i32 [ %more.12, %7 ]
;   %at.17 = getelementptr [4 x i8], ptr %numbers, i64 %i.15
;   %number.18 = load i32, ptr %at.17, align 4
;   %more.19 = add i32 %sum.16, %number.18
;   %next.20 = add i64 %i.15, 1
;   %done.21 = icmp eq i64 %next.20, %count
;   %9 = add i64 %5, -1
;   %10 = icmp ne i64 %9, 0
;   br i1 %10, label %4, label %11, !llvm.loop !0
; 11:
;   %sum.22 = phi i32 [ 0, %entry ], [ %more.19, %8 ]
;   %i.23 = phi i64 [ 0, %entry ], [ %next.20, %8 ]
;   br label %loop
; loop:
;   %i.24 = phi i64 [ %i.23, %11 ], [ %next.29, %loop ]
;   %sum.25 = phi i32 [ %sum.22, %11 ], [ %more.28, %loop ]
;   %at.26 = getelementptr [4 x i8], ptr %numbers, i64 %i.24
;   %number.27 = load i32, ptr %at.26, align 4
;   %more.28 = add i32 %sum.25, %number.27
;   %next.29 = add i64 %i.24, 1
;   %done.30 = icmp eq i64 %next.29, %count
;   br i1 %done.30, label %exit, label %loop, !llvm.loop !1
; exit:
;   ret i32 %more.28
; }
; !0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
; !1 = distinct !{!1, !{!"llvm.loop.unroll.disable"}}
; define float @calls(ptr %numbers, i64 %count) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %sum = phi float [ 0.000000e+00, %entry ], [ %more, %loop ]
;   %at = getelementptr [4 x i8], ptr %numbers, i64 %i
;   %number = load float, ptr %at, align 4
;   %more = fadd float %sum, %number
;   call void @note()
;   %next = add i64 %i, 1
;   %done = icmp eq i64 %next, %count
;   br i1 %done, label %exit, label %loop
; exit:
;   ret float %more
; }
; define float @small(ptr %numbers, i64 %count) optsize {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %sum = phi float [ 0.000000e+00, %entry ], [ %more, %loop ]
;   %at = getelementptr [4 x i8], ptr %numbers, i64 %i
;   %number = load float, ptr %at, align 4
;   %more = fadd float %sum, %number
;   %next = add i64 %i, 1
;   %done = icmp eq i64 %next, %count
;   br i1 %done, label %exit, label %loop
; exit:
;   ret float %more
; }
