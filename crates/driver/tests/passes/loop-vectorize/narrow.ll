; passes: loop-vectorize,dce,simplifycfg
; An average of bytes is computed in 16 bits, and a narrower loop takes most of what the first leaves over.
define void @average(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr i8, ptr %a, i64 %i
  %x = load i8, ptr %x.at
  %y.at = getelementptr i8, ptr %b, i64 %i
  %y = load i8, ptr %y.at
  %wx = zext i8 %x to i32
  %wy = zext i8 %y to i32
  %sum = add nsw i32 %wx, %wy
  %half = ashr i32 %sum, 1
  %z = trunc i32 %half to i8
  %a.to = getelementptr i8, ptr %a, i64 %i
  store i8 %z, ptr %a.to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @average(ptr noalias %a, ptr %b, i64 %n) {
; entry:
;   %0 = icmp ult i64 %n, 8
;   br i1 %0, label %37, label %1
; 1:
;   %2 = and i64 %n, -32
;   %3 = icmp eq i64 %2, 0
;   br i1 %3, label %18, label %4
; 4:
;   %5 = phi i64 [ 0, %1 ], [ %16, %4 ]
;   %6 = getelementptr i8, ptr %a, i64 %5
;   %7 = load <32 x i8>, ptr %6, align 1
;   %8 = getelementptr i8, ptr %b, i64 %5
;   %9 = load <32 x i8>, ptr %8, align 1
;   %10 = zext <32 x i8> %7 to <32 x i16>
;   %11 = zext <32 x i8> %9 to <32 x i16>
;   %12 = add <32 x i16> %10, %11
;   %13 = lshr <32 x i16> %12, splat (i16 1)
;   %14 = trunc <32 x i16> %13 to <32 x i8>
;   %15 = getelementptr i8, ptr %a, i64 %5
;   store <32 x i8> %14, ptr %15, align 1
;   %16 = add i64 %5, 32
;   %17 = icmp ne i64 %16, %2
;   br i1 %17, label %4, label %18, !llvm.loop !0
; 18:
;   %19 = and i64 %n, -8
;   %20 = icmp eq i64 %2, %19
;   br i1 %20, label %35, label %21
; 21:
;   %22 = phi i64 [ %2, %18 ], [ %33, %21 ]
;   %23 = getelementptr i8, ptr %a, i64 %22
;   %24 = load <8 x i8>, ptr %23, align 1
;   %25 = getelementptr i8, ptr %b, i64 %22
;   %26 = load <8 x i8>, ptr %25, align 1
;   %27 = zext <8 x i8> %24 to <8 x i16>
;   %28 = zext <8 x i8> %26 to <8 x i16>
;   %29 = add <8 x i16> %27, %28
;   %30 = lshr <8 x i16> %29, splat (i16 1)
;   %31 = trunc <8 x i16> %30 to <8 x i8>
;   %32 = getelementptr i8, ptr %a, i64 %22
;   store <8 x i8> %31, ptr %32, align 1
;   %33 = add i64 %22, 8
;   %34 = icmp ne i64 %33, %19
;   br i1 %34, label %21, label %35, !llvm.loop !1
; 35:
;   %36 = icmp eq i64 %19, %n
;   br i1 %36, label %exit, label %37
; 37:
;   %38 = phi i64 [ 0, %entry ], [ %19, %35 ]
;   br label %loop
; loop:
;   %i = phi i64 [ %38, %37 ], [ %next, %loop ]
;   %x.at = getelementptr i8, ptr %a, i64 %i
;   %x = load i8, ptr %x.at, align 1
;   %y.at = getelementptr i8, ptr %b, i64 %i
;   %y = load i8, ptr %y.at, align 1
;   %wx = zext i8 %x to i32
;   %wy = zext i8 %y to i32
;   %sum = add nsw i32 %wx, %wy
;   %half = ashr i32 %sum, 1
;   %z = trunc i32 %half to i8
;   %a.to = getelementptr i8, ptr %a, i64 %i
;   store i8 %z, ptr %a.to, align 1
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !2
; exit:
;   ret void
; }
; !0 = distinct !{!0, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !1 = distinct !{!1, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
; !2 = distinct !{!2, !{!"llvm.loop.isvectorized", i32 1}, !{!"llvm.loop.unroll.runtime.disable"}}
