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
;   %8 = sub i64 0, %k
;   %9 = add i64 %8, %5
;   %10 = icmp ult i64 %9, %length
;   %11 = sub i64 %length, %9
;   %12 = icmp uge i64 %5, %k
;   %13 = and i1 %10, %12
;   %14 = sub i64 -1, %5
;   %15 = call i64 @llvm.umin.i64(i64 %7, i64 %14)
;   %16 = add i64 %11, -1
;   %17 = call i64 @llvm.umin.i64(i64 %15, i64 %16)
;   %18 = icmp eq i64 %17, %7
;   br i1 %1, label %19, label %24
; 19:
;   %20 = phi i64 [ 0, %entry ], [ %21, %19 ]
;   %i = phi i64 [ 0, %entry ], [ %next, %19 ]
;   %next = add i64 %i, 1
;   %21 = add i64 %20, 1
;   %22 = icmp ne i64 %21, %4
;   br i1 %22, label %19, label %23
; 23:
;   br i1 %6, label %done, label %24
; 24:
;   %i.1 = phi i64 [ 0, %entry ], [ %next, %23 ]
;   %25 = add i64 %17, 1
;   br i1 %13, label %26, label %31, !prof !{!"branch_weights", i32 127, i32 1}
; 26:
;   %27 = phi i64 [ 0, %24 ], [ %28, %26 ]
;   %i.2 = phi i64 [ %i.1, %24 ], [ %next.3, %26 ]
;   %index = sub i64 %i.2, %k
;   %at = getelementptr i8, ptr %a, i64 %index
;   store i8 1, ptr %at, align 1
;   %next.3 = add i64 %i.2, 1
;   %28 = add i64 %27, 1
;   %29 = icmp ne i64 %28, %25
;   br i1 %29, label %26, label %30
; 30:
;   br i1 %18, label %done, label %31, !prof !{!"branch_weights", i32 127, i32 1}
; 31:
;   %i.4 = phi i64 [ %i.1, %24 ], [ %next.3, %30 ]
;   br label %loop
; loop:
;   %i.5 = phi i64 [ %i.4, %31 ], [ %next.8, %latch ]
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
