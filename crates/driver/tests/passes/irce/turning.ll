; passes: irce,simplify,adce,simplifycfg
declare void @out_of_bounds(i64) noreturn

; Each side of `i >= k` gets a copy, and the check counts only on the side that makes it.
define void @window(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %late = icmp uge i64 %i, %k
  br i1 %late, label %check, label %latch
check:
  %index = sub i64 %i, %k
  %within = icmp ult i64 %index, %length
  br i1 %within, label %store, label %fail
store:
  %at = getelementptr i8, ptr %a, i64 %index
  store i8 1, ptr %at
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %done
fail:
  call void @out_of_bounds(i64 %i)
  unreachable
done:
  ret void
}
; expected:
; declare void @out_of_bounds(i64) noreturn
; define void @window(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
; entry:
;   %0 = add i64 %n, -1
;   %1 = icmp ne i64 %k, 0
;   %2 = add i64 %k, -1
;   %3 = call i64 @llvm.umin.i64(i64 %0, i64 %2)
;   %4 = add i64 %3, 1
;   %5 = select i1 %1, i64 %4, i64 0
;   %6 = icmp eq i64 %3, %0
;   %7 = sub i64 %0, %5
;   %8 = sub i64 %5, %k
;   %9 = icmp ult i64 %8, %length
;   %10 = sub i64 %length, %8
;   %11 = icmp uge i64 %5, %k
;   %12 = and i1 %9, %11
;   %13 = sub i64 -1, %5
;   %14 = call i64 @llvm.umin.i64(i64 %7, i64 %13)
;   %15 = add i64 %10, -1
;   %16 = call i64 @llvm.umin.i64(i64 %14, i64 %15)
;   %17 = icmp eq i64 %16, %7
;   br i1 %1, label %18, label %23
; 18:
;   %19 = phi i64 [ 0, %entry ], [ %20, %18 ]
;   %i = phi i64 [ 0, %entry ], [ %next, %18 ]
;   %next = add i64 %i, 1
;   %20 = add i64 %19, 1
;   %21 = icmp ne i64 %20, %4
;   br i1 %21, label %18, label %22
; 22:
;   br i1 %6, label %done, label %23
; 23:
;   %i.1 = phi i64 [ 0, %entry ], [ %next, %22 ]
;   %24 = add i64 %16, 1
;   br i1 %12, label %25, label %30, !prof !{!"branch_weights", i32 127, i32 1}
; 25:
;   %26 = phi i64 [ 0, %23 ], [ %27, %25 ]
;   %i.2 = phi i64 [ %i.1, %23 ], [ %next.3, %25 ]
;   %index = sub i64 %i.2, %k
;   %at = getelementptr i8, ptr %a, i64 %index
;   store i8 1, ptr %at, align 1
;   %next.3 = add i64 %i.2, 1
;   %27 = add i64 %26, 1
;   %28 = icmp ne i64 %27, %24
;   br i1 %28, label %25, label %29
; 29:
;   br i1 %17, label %done, label %30, !prof !{!"branch_weights", i32 127, i32 1}
; 30:
;   %i.4 = phi i64 [ %i.1, %23 ], [ %next.3, %29 ]
;   br label %loop
; loop:
;   %i.5 = phi i64 [ %i.4, %30 ], [ %next.8, %latch ]
;   %late = icmp uge i64 %i.5, %k
;   br i1 %late, label %check, label %latch
; check:
;   %index.6 = sub i64 %i.5, %k
;   %within = icmp ult i64 %index.6, %length
;   br i1 %within, label %store, label %fail
; store:
;   %at.7 = getelementptr i8, ptr %a, i64 %index.6
;   store i8 1, ptr %at.7, align 1
;   br label %latch
; fail:
;   call void @out_of_bounds(i64 %i.5)
;   unreachable
; latch:
;   %next.8 = add i64 %i.5, 1
;   %more = icmp ne i64 %next.8, %n
;   br i1 %more, label %loop, label %done, !llvm.loop !0
; done:
;   ret void
; }
; !0 = distinct !{!0, !{!"llvm.loop.disable_nonforced"}}
; declare i64 @llvm.umin.i64(i64, i64)
