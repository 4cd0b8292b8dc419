target triple = "x86_64-unknown-linux-gnu"
; passes: loop-vectorize
define i32 @any_negative(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %found = phi i32 [ 0, %entry ], [ %now, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %negative = icmp slt i32 %x, 0
  %now = select i1 %negative, i32 1, i32 %found
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %now
}
; expected:
; define i32 @any_negative(ptr %p) {
; entry:
;   br label %0
; 0:
;   br label %1
; 1:
;   br label %2
; 2:
;   %3 = phi <8 x i32> [ zeroinitializer, %1 ], [ %14, %2 ]
;   %4 = phi i64 [ 0, %1 ], [ %15, %2 ]
;   %5 = getelementptr [4 x i8], ptr %p, i64 %4
;   %6 = load <16 x i32>, ptr %5, align 4
;   %7 = icmp slt <16 x i32> %6, zeroinitializer
;   %8 = freeze <16 x i1> %7
;   %9 = select <16 x i1> %8, <16 x i8> splat (i8 1), <16 x i8> zeroinitializer
;   %10 = zext <16 x i8> %9 to <16 x i32>
;   %11 = shufflevector <16 x i32> %10, <16 x i32> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
;   %12 = shufflevector <16 x i32> %10, <16 x i32> poison, <8 x i32> <i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
;   %13 = or <8 x i32> %11, %12
;   %14 = or <8 x i32> %3, %13
;   %15 = add i64 %4, 16
;   %16 = icmp ne i64 %15, 96
;   br i1 %16, label %2, label %17, !llvm.loop !0
; 17:
;   %18 = shufflevector <8 x i32> %14, <8 x i32> poison, <8 x i32> <i32 4, i32 5, i32 6, i32 7, i32 poison, i32 poison, i32 poison, i32 poison>
;   %19 = or <8 x i32> %14, %18
;   %20 = shufflevector <8 x i32> %19, <8 x i32> poison, <8 x i32> <i32 2, i32 3, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
;   %21 = or <8 x i32> %19, %20
;   %22 = shufflevector <8 x i32> %21, <8 x i32> poison, <8 x i32> <i32 1, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
;   %23 = or <8 x i32> %21, %22
;   %24 = extractelement <8 x i32> %23, i64 0
;   br label %25
; 25:
;   %26 = phi i32 [ %24, %17 ]
;   br label %27
; 27:
;   br label %28
; 28:
;   %29 = phi <4 x i32> [ zeroinitializer, %27 ], [ %37, %28 ]
;   %30 = phi i64 [ 96, %27 ], [ %38, %28 ]
;   %31 = getelementptr [4 x i8], ptr %p, i64 %30
;   %32 = load <4 x i32>, ptr %31, align 4
;   %33 = icmp slt <4 x i32> %32, zeroinitializer
;   %34 = freeze <4 x i1> %33
;   %35 = select <4 x i1> %34, <4 x i8> splat (i8 1), <4 x i8> zeroinitializer
;   %36 = zext <4 x i8> %35 to <4 x i32>
;   %37 = or <4 x i32> %29, %36
;   %38 = add i64 %30, 4
;   %39 = icmp ne i64 %38, 100
;   br i1 %39, label %28, label %40, !llvm.loop !1
; 40:
;   %41 = shufflevector <4 x i32> %37, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
;   %42 = or <4 x i32> %37, %41
;   %43 = shufflevector <4 x i32> %42, <4 x i32> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
;   %44 = or <4 x i32> %42, %43
;   %45 = extractelement <4 x i32> %44, i64 0
;   %46 = or i32 %45, %26
;   br label %47
; 47:
;   %now = phi i32 [ %46, %40 ]
;   br label %exit
; exit:
;   ret i32 %now
; }
; !0 = distinct !{!0, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !1 = distinct !{!1, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
