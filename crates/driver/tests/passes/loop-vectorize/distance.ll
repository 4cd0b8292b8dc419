; passes: loop-vectorize,dce,simplifycfg
; Each iteration reads what the second before it wrote, so there are two lanes.
define void @shifted(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr double, ptr %a, i64 %i
  %x = load double, ptr %x.at
  %y = fdiv double 1.0, %x
  %j = add i64 %i, 2
  %a.to = getelementptr double, ptr %a, i64 %j
  store double %y, ptr %a.to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @shifted(ptr %a, i64 %n) {
; entry:
;   %0 = icmp ult i64 %n, 2
;   br i1 %0, label %13, label %1
; 1:
;   %2 = and i64 %n, -2
;   br label %3
; 3:
;   %4 = phi i64 [ 0, %1 ], [ %9, %3 ]
;   %5 = getelementptr [8 x i8], ptr %a, i64 %4
;   %6 = load <2 x double>, ptr %5, align 8
;   %7 = fdiv <2 x double> splat (double 1.000000e+00), %6
;   %8 = getelementptr [8 x i8], ptr %a, i64 %4, i64 16
;   store <2 x double> %7, ptr %8, align 8
;   %9 = add i64 %4, 2
;   %10 = icmp ne i64 %9, %2
;   br i1 %10, label %3, label %11, !llvm.loop !0
; 11:
;   %12 = icmp eq i64 %2, %n
;   br i1 %12, label %exit, label %13
; 13:
;   %14 = phi i64 [ 0, %entry ], [ %2, %11 ]
;   br label %loop
; loop:
;   %i = phi i64 [ %14, %13 ], [ %next, %loop ]
;   %x.at = getelementptr [8 x i8], ptr %a, i64 %i
;   %x = load double, ptr %x.at, align 8
;   %y = fdiv double 1.000000e+00, %x
;   %j = add i64 %i, 2
;   %a.to = getelementptr [8 x i8], ptr %a, i64 %j
;   store double %y, ptr %a.to, align 8
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !1
; exit:
;   ret void
; }
; !0 = distinct !{!0, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !1 = distinct !{!1, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
