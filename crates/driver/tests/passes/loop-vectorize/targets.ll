; passes: loop-vectorize,dce,simplifycfg
; The same loop for AVX2, where a register holds eight lanes.
target triple = "x86_64-unknown-linux-gnu"
define void @add_one(ptr noalias %a, ptr %b, i64 %n) "target-cpu"="x86-64-v3" {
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
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @add_one(ptr noalias %a, ptr %b, i64 %n) #0 {
; entry:
;   %0 = icmp ult i64 %n, 8
;   br i1 %0, label %25, label %1
; 1:
;   %2 = and i64 %n, -32
;   %3 = icmp eq i64 %2, 0
;   br i1 %3, label %12, label %4
; 4:
;   %5 = phi i64 [ 0, %1 ], [ %10, %4 ]
;   %6 = getelementptr [4 x i8], ptr %b, i64 %5
;   %7 = load <32 x i32>, ptr %6, align 4
;   %8 = add <32 x i32> %7, splat (i32 1)
;   %9 = getelementptr [4 x i8], ptr %a, i64 %5
;   store <32 x i32> %8, ptr %9, align 4
;   %10 = add i64 %5, 32
;   %11 = icmp ne i64 %10, %2
;   br i1 %11, label %4, label %12, !llvm.loop !0
; 12:
;   %13 = and i64 %n, -8
;   %14 = icmp eq i64 %2, %13
;   br i1 %14, label %23, label %15
; 15:
;   %16 = phi i64 [ %2, %12 ], [ %21, %15 ]
;   %17 = getelementptr [4 x i8], ptr %b, i64 %16
;   %18 = load <8 x i32>, ptr %17, align 4
;   %19 = add <8 x i32> %18, splat (i32 1)
;   %20 = getelementptr [4 x i8], ptr %a, i64 %16
;   store <8 x i32> %19, ptr %20, align 4
;   %21 = add i64 %16, 8
;   %22 = icmp ne i64 %21, %13
;   br i1 %22, label %15, label %23, !llvm.loop !1
; 23:
;   %24 = icmp eq i64 %13, %n
;   br i1 %24, label %exit, label %25
; 25:
;   %26 = phi i64 [ 0, %entry ], [ %13, %23 ]
;   br label %loop
; loop:
;   %i = phi i64 [ %26, %25 ], [ %next, %loop ]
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
; !0 = distinct !{!0, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !1 = distinct !{!1, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !2 = distinct !{!2, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; attributes #0 = { "target-cpu"="x86-64-v3" }
