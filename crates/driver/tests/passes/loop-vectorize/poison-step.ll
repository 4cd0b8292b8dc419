; The first iteration never adds the step, so a step that is poison must not reach the first lane.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
@array = global [64 x i32] zeroinitializer
define i32 @ramp(i32 %step) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i.next, %loop]
  %term = phi i32 [7, %entry], [%term.next, %loop]
  %element = getelementptr i32, ptr @array, i64 %i
  store i32 %term, ptr %element
  %term.next = add i32 %term, %step
  %i.next = add i64 %i, 1
  %stays = icmp ne i64 %i.next, 64
  br i1 %stays, label %loop, label %done
done:
  %first = load i32, ptr @array
  ret i32 %first
}
; expected:
; @array = global [64 x i32] zeroinitializer
; define i32 @ramp(i32 %step) {
; entry:
;   br label %0
; 0:
;   %1 = freeze i32 %step
;   %2 = shl i32 %1, 4
;   %3 = insertelement <16 x i32> poison, i32 %1, i64 0
;   %4 = shufflevector <16 x i32> %3, <16 x i32> poison, <16 x i32> zeroinitializer
;   %5 = insertelement <16 x i32> poison, i32 %2, i64 0
;   %6 = shufflevector <16 x i32> %5, <16 x i32> poison, <16 x i32> zeroinitializer
;   %7 = mul <16 x i32> %4, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
;   %8 = add <16 x i32> %7, splat (i32 7)
;   br label %9
; 9:
;   %10 = phi <16 x i32> [ %8, %0 ], [ %12, %9 ]
;   %11 = phi i64 [ 0, %0 ], [ %14, %9 ]
;   %12 = add <16 x i32> %10, %6
;   %13 = getelementptr [4 x i8], ptr @array, i64 %11
;   store <16 x i32> %10, ptr %13, align 4
;   %14 = add i64 %11, 16
;   %15 = icmp ne i64 %14, 64
;   br i1 %15, label %9, label %16, !llvm.loop !0
; 16:
;   %17 = shl i32 %step, 6
;   %18 = add i32 %17, 7
;   br label %done
; done:
;   %first = load i32, ptr @array, align 4
;   ret i32 %first
; }
; !0 = distinct !{!0, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
