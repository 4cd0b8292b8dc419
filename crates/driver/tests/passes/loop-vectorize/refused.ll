; passes: loop-vectorize,dce,simplifycfg
; None of these changes.
; The sum has a fixed order, and nothing else to gain.
define float @float_sum(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %total, %loop ]
  %x.at = getelementptr float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %total = fadd float %sum, %x
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %total
}
; Other iterations may not write the array, or read it.
define void @conditional_store(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %low = icmp slt i32 %x, 0
  br i1 %low, label %then, label %join
then:
  store i32 0, ptr %x.at
  br label %join
join:
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @conditional_load(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %low = icmp slt i32 %x, 0
  br i1 %low, label %then, label %join
then:
  %y.at = getelementptr i32, ptr %b, i64 %i
  %y = load i32, ptr %y.at
  br label %join
join:
  %z = phi i32 [ %y, %then ], [ %x, %loop ]
  %a.to = getelementptr i32, ptr %a, i64 %i
  store i32 %z, ptr %a.to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; Each iteration reads what the last one wrote.
define void @chain(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = mul i32 %x, %x
  %j = add i64 %i, 1
  %a.to = getelementptr i32, ptr %a, i64 %j
  store i32 %y, ptr %a.to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @volatile_store(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %a.to = getelementptr i32, ptr %a, i64 %i
  store volatile i32 %y, ptr %a.to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @hinted(ptr noalias %a, ptr %b, i64 %n) {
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
define void @small(ptr noalias %a, ptr %b, i64 %n) optsize {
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
define void @no_registers(ptr noalias %a, ptr %b, i64 %n) "target-features"="-sse2" {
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
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 false}
; expected:
; define float @float_sum(ptr %a, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %sum = phi float [ 0.000000e+00, %entry ], [ %total, %loop ]
;   %x.at = getelementptr [4 x i8], ptr %a, i64 %i
;   %x = load float, ptr %x.at, align 4
;   %total = fadd float %sum, %x
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret float %total
; }
; define void @conditional_store(ptr %a, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %join ]
;   %x.at = getelementptr [4 x i8], ptr %a, i64 %i
;   %x = load i32, ptr %x.at, align 4
;   %low = icmp slt i32 %x, 0
;   br i1 %low, label %then, label %join
; then:
;   store i32 0, ptr %x.at, align 4
;   br label %join
; join:
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @conditional_load(ptr noalias %a, ptr %b, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %join ]
;   %x.at = getelementptr [4 x i8], ptr %a, i64 %i
;   %x = load i32, ptr %x.at, align 4
;   %low = icmp slt i32 %x, 0
;   br i1 %low, label %then, label %join
; then:
;   %y.at = getelementptr [4 x i8], ptr %b, i64 %i
;   %y = load i32, ptr %y.at, align 4
;   br label %join
; join:
;   %z = phi i32 [ %x, %loop ], [ %y, %then ]
;   %a.to = getelementptr [4 x i8], ptr %a, i64 %i
;   store i32 %z, ptr %a.to, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @chain(ptr %a, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %x.at = getelementptr [4 x i8], ptr %a, i64 %i
;   %x = load i32, ptr %x.at, align 4
;   %y = mul i32 %x, %x
;   %j = add i64 %i, 1
;   %a.to = getelementptr [4 x i8], ptr %a, i64 %j
;   store i32 %y, ptr %a.to, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @volatile_store(ptr noalias %a, ptr %b, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %x.at = getelementptr [4 x i8], ptr %b, i64 %i
;   %x = load i32, ptr %x.at, align 4
;   %y = add i32 %x, 1
;   %a.to = getelementptr [4 x i8], ptr %a, i64 %i
;   store volatile i32 %y, ptr %a.to, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @hinted(ptr noalias %a, ptr %b, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %x.at = getelementptr [4 x i8], ptr %b, i64 %i
;   %x = load i32, ptr %x.at, align 4
;   %y = add i32 %x, 1
;   %a.to = getelementptr [4 x i8], ptr %a, i64 %i
;   store i32 %y, ptr %a.to, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit, !llvm.loop !1
; exit:
;   ret void
; }
; !1 = distinct !{!1, !0}
; define void @small(ptr noalias %a, ptr %b, i64 %n) optsize {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %x.at = getelementptr [4 x i8], ptr %b, i64 %i
;   %x = load i32, ptr %x.at, align 4
;   %y = add i32 %x, 1
;   %a.to = getelementptr [4 x i8], ptr %a, i64 %i
;   store i32 %y, ptr %a.to, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @no_registers(ptr noalias %a, ptr %b, i64 %n) #0 {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %x.at = getelementptr [4 x i8], ptr %b, i64 %i
;   %x = load i32, ptr %x.at, align 4
;   %y = add i32 %x, 1
;   %a.to = getelementptr [4 x i8], ptr %a, i64 %i
;   store i32 %y, ptr %a.to, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; attributes #0 = { "target-features"="-sse2" }
; !0 = !{!"llvm.loop.vectorize.enable", i1 false}
