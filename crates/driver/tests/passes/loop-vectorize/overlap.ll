; passes: loop-vectorize,dce,simplifycfg
; Arrays that may overlap are tested first. A hint sets the width.
define void @add_one(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %a.to = getelementptr i32, ptr %a, i64 %i
  store i32 %y, ptr %a.to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
; expected:
; define void @add_one(ptr %a, ptr %b, i64 %n) {
; entry:
;   %0 = icmp ult i64 %n, 4
;   br i1 %0, label %19, label %1
; 1:
;   %2 = ptrtoint ptr %a to i64
;   %3 = ptrtoint ptr %b to i64
;   %4 = sub i64 %2, %3
;   %5 = add i64 %4, -1
;   %6 = icmp ult i64 %5, 15
;   br i1 %6, label %19, label %7
; 7:
;   %8 = and i64 %n, -4
;   br label %9
; 9:
;   %10 = phi i64 [ 0, %7 ], [ %15, %9 ]
;   %11 = getelementptr [4 x i8], ptr %b, i64 %10
;   %12 = load <4 x i32>, ptr %11, align 4
;   %13 = add <4 x i32> %12, splat (i32 1)
;   %14 = getelementptr [4 x i8], ptr %a, i64 %10
;   store <4 x i32> %13, ptr %14, align 4
;   %15 = add i64 %10, 4
;   %16 = icmp ne i64 %15, %8
;   br i1 %16, label %9, label %17, !llvm.loop !1
; 17:
;   %18 = icmp eq i64 %8, %n
;   br i1 %18, label %exit, label %19
; 19:
;   %20 = phi i64 [ 0, %entry ], [ 0, %1 ], [ %8, %17 ]
;   br label %loop
; loop:
;   %i = phi i64 [ %20, %19 ], [ %next, %loop ]
;   %x.at = getelementptr [4 x i8], ptr %b, i64 %i
;   %x = load i32, ptr %x.at, align 4
;   %y = add i32 %x, 1
;   %a.to = getelementptr [4 x i8], ptr %a, i64 %i
;   store i32 %y, ptr %a.to, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !2
; exit:
;   ret void
; }
; !1 = distinct !{!1, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !2 = distinct !{!2, !0, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !0 = !{!"llvm.loop.vectorize.width", i32 4}
