; passes: loop-vectorize,dce,simplifycfg
; Only `reassoc` lets a sum be regrouped. Without it, costly terms are computed together and added in order.
define float @regrouped(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %total, %loop ]
  %x.at = getelementptr float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %total = fadd reassoc float %sum, %x
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret float %total
}
define float @in_order(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %total, %loop ]
  %x.at = getelementptr float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %y = fdiv float 1.0, %x
  %total = fadd float %sum, %y
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %total
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
; expected:
; define float @regrouped(ptr %a, i64 %n) {
; entry:
;   %0 = icmp ult i64 %n, 4
;   br i1 %0, label %19, label %1
; 1:
;   %2 = and i64 %n, -4
;   br label %3
; 3:
;   %4 = phi <4 x float> [ splat (float -0.000000e+00), %1 ], [ %8, %3 ]
;   %5 = phi i64 [ 0, %1 ], [ %9, %3 ]
;   %6 = getelementptr [4 x i8], ptr %a, i64 %5
;   %7 = load <4 x float>, ptr %6, align 4
;   %8 = fadd reassoc <4 x float> %4, %7
;   %9 = add i64 %5, 4
;   %10 = icmp ne i64 %9, %2
;   br i1 %10, label %3, label %11, !llvm.loop !1
; 11:
;   %12 = shufflevector <4 x float> %8, <4 x float> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
;   %13 = fadd reassoc <4 x float> %8, %12
;   %14 = shufflevector <4 x float> %13, <4 x float> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
;   %15 = fadd reassoc <4 x float> %13, %14
;   %16 = extractelement <4 x float> %15, i64 0
;   %17 = fadd reassoc float %16, 0.000000e+00
;   %18 = icmp eq i64 %2, %n
;   br i1 %18, label %exit, label %19
; 19:
;   %20 = phi float [ 0.000000e+00, %entry ], [ %17, %11 ]
;   %21 = phi i64 [ 0, %entry ], [ %2, %11 ]
;   br label %loop
; loop:
;   %i = phi i64 [ %21, %19 ], [ %next, %loop ]
;   %sum = phi float [ %20, %19 ], [ %total, %loop ]
;   %x.at = getelementptr [4 x i8], ptr %a, i64 %i
;   %x = load float, ptr %x.at, align 4
;   %total = fadd reassoc float %sum, %x
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !2
; exit:
;   %total.1 = phi float [ %17, %11 ], [ %total, %loop ]
;   ret float %total.1
; }
; !1 = distinct !{!1, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !2 = distinct !{!2, !0, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; define float @in_order(ptr %a, i64 %n) {
; entry:
;   %0 = icmp ult i64 %n, 2
;   br i1 %0, label %17, label %1
; 1:
;   %2 = and i64 %n, -2
;   br label %3
; 3:
;   %4 = phi float [ 0.000000e+00, %1 ], [ %12, %3 ]
;   %5 = phi i64 [ 0, %1 ], [ %13, %3 ]
;   %6 = getelementptr [4 x i8], ptr %a, i64 %5
;   %7 = load <2 x float>, ptr %6, align 4
;   %8 = fdiv <2 x float> splat (float 1.000000e+00), %7
;   %9 = extractelement <2 x float> %8, i64 0
;   %10 = fadd float %4, %9
;   %11 = extractelement <2 x float> %8, i64 1
;   %12 = fadd float %10, %11
;   %13 = add i64 %5, 2
;   %14 = icmp ne i64 %13, %2
;   br i1 %14, label %3, label %15, !llvm.loop !3
; 15:
;   %16 = icmp eq i64 %2, %n
;   br i1 %16, label %exit, label %17
; 17:
;   %18 = phi float [ 0.000000e+00, %entry ], [ %12, %15 ]
;   %19 = phi i64 [ 0, %entry ], [ %2, %15 ]
;   br label %loop
; loop:
;   %i = phi i64 [ %19, %17 ], [ %next, %loop ]
;   %sum = phi float [ %18, %17 ], [ %total, %loop ]
;   %x.at = getelementptr [4 x i8], ptr %a, i64 %i
;   %x = load float, ptr %x.at, align 4
;   %y = fdiv float 1.000000e+00, %x
;   %total = fadd float %sum, %y
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !4
; exit:
;   %total.1 = phi float [ %12, %15 ], [ %total, %loop ]
;   ret float %total.1
; }
; !3 = distinct !{!3, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !4 = distinct !{!4, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !0 = !{!"llvm.loop.vectorize.width", i32 4}
