; passes: loop-vectorize,dce,simplifycfg
; Both arms store, so the store takes a select. The count is a reduction under a condition.
define i32 @clip(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %count = phi i32 [ 0, %entry ], [ %clipped, %join ]
  %x.at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %low = icmp slt i32 %x, 0
  br i1 %low, label %then, label %else
then:
  store i32 7, ptr %x.at
  %more.clipped = add i32 %count, 1
  br label %join
else:
  %y = shl i32 %x, 1
  store i32 %y, ptr %x.at
  br label %join
join:
  %clipped = phi i32 [ %more.clipped, %then ], [ %count, %else ]
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret i32 %clipped
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
; expected:
; define i32 @clip(ptr %a, i64 %n) {
; entry:
;   %0 = icmp ult i64 %n, 4
;   br i1 %0, label %24, label %1
; 1:
;   %2 = and i64 %n, -4
;   br label %3
; 3:
;   %4 = phi <4 x i32> [ zeroinitializer, %1 ], [ %14, %3 ]
;   %5 = phi i64 [ 0, %1 ], [ %15, %3 ]
;   %6 = getelementptr [4 x i8], ptr %a, i64 %5
;   %7 = load <4 x i32>, ptr %6, align 4
;   %8 = icmp slt <4 x i32> %7, zeroinitializer
;   %9 = shl <4 x i32> %7, splat (i32 1)
;   %10 = select <4 x i1> %8, <4 x i32> splat (i32 7), <4 x i32> %9
;   %11 = select <4 x i1> %8, <4 x i8> splat (i8 1), <4 x i8> zeroinitializer
;   %12 = getelementptr [4 x i8], ptr %a, i64 %5
;   store <4 x i32> %10, ptr %12, align 4
;   %13 = zext <4 x i8> %11 to <4 x i32>
;   %14 = add <4 x i32> %4, %13
;   %15 = add i64 %5, 4
;   %16 = icmp ne i64 %15, %2
;   br i1 %16, label %3, label %17, !llvm.loop !1
; 17:
;   %18 = shufflevector <4 x i32> %14, <4 x i32> poison, <4 x i32> <i32 2, i32 3, i32 poison, i32 poison>
;   %19 = add <4 x i32> %14, %18
;   %20 = shufflevector <4 x i32> %19, <4 x i32> poison, <4 x i32> <i32 1, i32 poison, i32 poison, i32 poison>
;   %21 = add <4 x i32> %19, %20
;   %22 = extractelement <4 x i32> %21, i64 0
;   %23 = icmp eq i64 %2, %n
;   br i1 %23, label %exit, label %24
; 24:
;   %25 = phi i32 [ 0, %entry ], [ %22, %17 ]
;   %26 = phi i64 [ 0, %entry ], [ %2, %17 ]
;   br label %loop
; loop:
;   %i = phi i64 [ %26, %24 ], [ %next, %join ]
;   %count = phi i32 [ %25, %24 ], [ %clipped, %join ]
;   %x.at = getelementptr [4 x i8], ptr %a, i64 %i
;   %x = load i32, ptr %x.at, align 4
;   %low = icmp slt i32 %x, 0
;   br i1 %low, label %then, label %else
; then:
;   store i32 7, ptr %x.at, align 4
;   %more.clipped = add i32 %count, 1
;   br label %join
; else:
;   %y = shl i32 %x, 1
;   store i32 %y, ptr %x.at, align 4
;   br label %join
; join:
;   %clipped = phi i32 [ %more.clipped, %then ], [ %count, %else ]
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !2
; exit:
;   %clipped.1 = phi i32 [ %22, %17 ], [ %clipped, %join ]
;   ret i32 %clipped.1
; }
; !1 = distinct !{!1, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !2 = distinct !{!2, !0, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !0 = !{!"llvm.loop.vectorize.width", i32 4}
