; Each round waits for the last. A vector shifts as soon as a scalar does, but takes longer to rotate.
define void @shifts(ptr %state, i32 %rounds) {
entry:
  %at0 = getelementptr i32, ptr %state, i64 0
  %start0 = load i32, ptr %at0
  %at1 = getelementptr i32, ptr %state, i64 1
  %start1 = load i32, ptr %at1
  %at2 = getelementptr i32, ptr %state, i64 2
  %start2 = load i32, ptr %at2
  %at3 = getelementptr i32, ptr %state, i64 3
  %start3 = load i32, ptr %at3
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x0 = phi i32 [ %start0, %entry ], [ %z0, %loop ]
  %x1 = phi i32 [ %start1, %entry ], [ %z1, %loop ]
  %x2 = phi i32 [ %start2, %entry ], [ %z2, %loop ]
  %x3 = phi i32 [ %start3, %entry ], [ %z3, %loop ]
  %y0 = add i32 %x0, %start0
  %z0 = lshr i32 %y0, 7
  %y1 = add i32 %x1, %start1
  %z1 = lshr i32 %y1, 7
  %y2 = add i32 %x2, %start2
  %z2 = lshr i32 %y2, 7
  %y3 = add i32 %x3, %start3
  %z3 = lshr i32 %y3, 7
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %loop, label %exit
exit:
  store i32 %z0, ptr %at0
  store i32 %z1, ptr %at1
  store i32 %z2, ptr %at2
  store i32 %z3, ptr %at3
  ret void
}
define void @rotates(ptr %state, i32 %rounds) {
entry:
  %at0 = getelementptr i32, ptr %state, i64 0
  %start0 = load i32, ptr %at0
  %at1 = getelementptr i32, ptr %state, i64 1
  %start1 = load i32, ptr %at1
  %at2 = getelementptr i32, ptr %state, i64 2
  %start2 = load i32, ptr %at2
  %at3 = getelementptr i32, ptr %state, i64 3
  %start3 = load i32, ptr %at3
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x0 = phi i32 [ %start0, %entry ], [ %z0, %loop ]
  %x1 = phi i32 [ %start1, %entry ], [ %z1, %loop ]
  %x2 = phi i32 [ %start2, %entry ], [ %z2, %loop ]
  %x3 = phi i32 [ %start3, %entry ], [ %z3, %loop ]
  %y0 = add i32 %x0, %start0
  %z0 = call i32 @llvm.fshl.i32(i32 %y0, i32 %y0, i32 7)
  %y1 = add i32 %x1, %start1
  %z1 = call i32 @llvm.fshl.i32(i32 %y1, i32 %y1, i32 7)
  %y2 = add i32 %x2, %start2
  %z2 = call i32 @llvm.fshl.i32(i32 %y2, i32 %y2, i32 7)
  %y3 = add i32 %x3, %start3
  %z3 = call i32 @llvm.fshl.i32(i32 %y3, i32 %y3, i32 7)
  %next = add i32 %round, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %loop, label %exit
exit:
  store i32 %z0, ptr %at0
  store i32 %z1, ptr %at1
  store i32 %z2, ptr %at2
  store i32 %z3, ptr %at3
  ret void
}
; expected:
; define void @shifts(ptr %state, i32 %rounds) {
; entry:
;   %at0 = getelementptr i8, ptr %state, i64 0
;   %0 = load <4 x i32>, ptr %at0, align 4
;   br label %loop
; loop:
;   %1 = phi <4 x i32> [ %0, %entry ], [ %3, %loop ]
;   %round = phi i32 [ 0, %entry ], [ %next, %loop ]
;   %2 = add <4 x i32> %1, %0
;   %3 = lshr <4 x i32> %2, splat (i32 7)
;   %next = add i32 %round, 1
;   %more = icmp ult i32 %next, %rounds
;   br i1 %more, label %loop, label %exit
; exit:
;   store <4 x i32> %3, ptr %at0, align 4
;   ret void
; }
; define void @rotates(ptr %state, i32 %rounds) {
; entry:
;   %at0 = getelementptr i8, ptr %state, i64 0
;   %start0 = load i32, ptr %at0, align 4
;   %at1 = getelementptr i8, ptr %state, i64 4
;   %start1 = load i32, ptr %at1, align 4
;   %at2 = getelementptr i8, ptr %state, i64 8
;   %start2 = load i32, ptr %at2, align 4
;   %at3 = getelementptr i8, ptr %state, i64 12
;   %start3 = load i32, ptr %at3, align 4
;   br label %loop
; loop:
;   %round = phi i32 [ 0, %entry ], [ %next, %loop ]
;   %x0 = phi i32 [ %start0, %entry ], [ %z0, %loop ]
;   %x1 = phi i32 [ %start1, %entry ], [ %z1, %loop ]
;   %x2 = phi i32 [ %start2, %entry ], [ %z2, %loop ]
;   %x3 = phi i32 [ %start3, %entry ], [ %z3, %loop ]
;   %y0 = add i32 %x0, %start0
;   %z0 = call i32 @llvm.fshl.i32(i32 %y0, i32 %y0, i32 7)
;   %y1 = add i32 %x1, %start1
;   %z1 = call i32 @llvm.fshl.i32(i32 %y1, i32 %y1, i32 7)
;   %y2 = add i32 %x2, %start2
;   %z2 = call i32 @llvm.fshl.i32(i32 %y2, i32 %y2, i32 7)
;   %y3 = add i32 %x3, %start3
;   %z3 = call i32 @llvm.fshl.i32(i32 %y3, i32 %y3, i32 7)
;   %next = add i32 %round, 1
;   %more = icmp ult i32 %next, %rounds
;   br i1 %more, label %loop, label %exit
; exit:
;   store i32 %z0, ptr %at0, align 4
;   store i32 %z1, ptr %at1, align 4
;   store i32 %z2, ptr %at2, align 4
;   store i32 %z3, ptr %at3, align 4
;   ret void
; }
; declare i32 @llvm.fshl.i32(i32, i32, i32)
