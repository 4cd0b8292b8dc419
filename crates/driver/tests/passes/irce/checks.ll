; passes: irce,simplify,adce,simplifycfg
declare void @out_of_bounds(i64) noreturn

; One test covers both checks, and the copy has a single exit.
define void @neighbours(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %own = icmp ult i64 %i, %length
  br i1 %own, label %second, label %fail
second:
  %ahead = add i64 %i, 1
  %within = icmp ult i64 %ahead, %length
  br i1 %within, label %store, label %fail
store:
  %at = getelementptr i8, ptr %a, i64 %ahead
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

; A stride that is not a constant is tested for the whole loop at once.
define void @column(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %index = mul i64 %i, %k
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

; A byte is within any table of more than 255 entries.
define void @table(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr i8, ptr %a, i64 %i
  %byte = load i8, ptr %from
  %index = zext i8 %byte to i64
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
; define void @neighbours(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
; entry:
;   %0 = add i64 %n, -1
;   %1 = icmp ugt i64 %length, 1
;   %2 = add i64 %length, -2
;   %3 = call i64 @llvm.umin.i64(i64 %0, i64 %2)
;   %4 = icmp eq i64 %3, %0
;   %5 = add i64 %3, 1
;   br i1 %1, label %6, label %11, !prof !{!"branch_weights", i32 127, i32 1}
; 6:
;   %7 = phi i64 [ 0, %entry ], [ %8, %6 ]
;   %i = phi i64 [ 0, %entry ], [ %ahead, %6 ]
;   %ahead = add i64 %i, 1
;   %at = getelementptr i8, ptr %a, i64 %ahead
;   store i8 1, ptr %at, align 1
;   %8 = add i64 %7, 1
;   %9 = icmp ne i64 %8, %5
;   br i1 %9, label %6, label %10
; 10:
;   br i1 %4, label %done, label %11, !prof !{!"branch_weights", i32 127, i32 1}
; 11:
;   %i.1 = phi i64 [ 0, %entry ], [ %ahead, %10 ]
;   br label %loop
; loop:
;   %i.2 = phi i64 [ %i.1, %11 ], [ %ahead.3, %store ]
;   %own = icmp ult i64 %i.2, %length
;   br i1 %own, label %second, label %fail
; second:
;   %ahead.3 = add i64 %i.2, 1
;   %within = icmp ult i64 %ahead.3, %length
;   br i1 %within, label %store, label %fail
; store:
;   %at.4 = getelementptr i8, ptr %a, i64 %ahead.3
;   store i8 1, ptr %at.4, align 1
;   %more = icmp ne i64 %ahead.3, %n
;   br i1 %more, label %loop, label %done, !llvm.loop !0
; done:
;   ret void
; fail:
;   call void @out_of_bounds(i64 %i.2)
;   unreachable
; }
; !0 = distinct !{!0, !{!"llvm.loop.disable_nonforced"}}
; define void @column(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
; entry:
;   %0 = add i64 %n, -1
;   %1 = icmp ne i64 %length, 0
;   %2 = add i64 %length, -1
;   %3 = or i64 %0, %k
;   %4 = icmp ult i64 %3, 4294967296
;   %5 = and i1 %1, %4
;   %6 = mul i64 %0, %k
;   %7 = icmp ule i64 %6, %2
;   %8 = and i1 %5, %7
;   br i1 %8, label %9, label %loop, !prof !{!"branch_weights", i32 127, i32 1}
; 9:
;   %10 = phi i64 [ 0, %entry ], [ %11, %9 ]
;   %i = phi i64 [ 0, %entry ], [ %next, %9 ]
;   %index = mul i64 %i, %k
;   %at = getelementptr i8, ptr %a, i64 %index
;   store i8 1, ptr %at, align 1
;   %next = add i64 %i, 1
;   %11 = add i64 %10, 1
;   %12 = icmp ne i64 %11, %n
;   br i1 %12, label %9, label %done
; loop:
;   %i.1 = phi i64 [ 0, %entry ], [ %next.4, %store ]
;   %index.2 = mul i64 %i.1, %k
;   %within = icmp ult i64 %index.2, %length
;   br i1 %within, label %store, label %fail
; store:
;   %at.3 = getelementptr i8, ptr %a, i64 %index.2
;   store i8 1, ptr %at.3, align 1
;   %next.4 = add i64 %i.1, 1
;   %more = icmp ne i64 %next.4, %n
;   br i1 %more, label %loop, label %done, !llvm.loop !1
; done:
;   ret void
; fail:
;   call void @out_of_bounds(i64 %i.1)
;   unreachable
; }
; !1 = distinct !{!1, !{!"llvm.loop.disable_nonforced"}}
; define void @table(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
; entry:
;   %0 = icmp ugt i64 %length, 255
;   br i1 %0, label %1, label %loop, !prof !{!"branch_weights", i32 127, i32 1}
; 1:
;   %2 = phi i64 [ 0, %entry ], [ %3, %1 ]
;   %i = phi i64 [ 0, %entry ], [ %next, %1 ]
;   %from = getelementptr i8, ptr %a, i64 %i
;   %byte = load i8, ptr %from, align 1
;   %index = zext i8 %byte to i64
;   %at = getelementptr i8, ptr %a, i64 %index
;   store i8 1, ptr %at, align 1
;   %next = add i64 %i, 1
;   %3 = add i64 %2, 1
;   %4 = icmp ne i64 %3, %n
;   br i1 %4, label %1, label %done
; loop:
;   %i.1 = phi i64 [ 0, %entry ], [ %next.6, %store ]
;   %from.2 = getelementptr i8, ptr %a, i64 %i.1
;   %byte.3 = load i8, ptr %from.2, align 1
;   %index.4 = zext i8 %byte.3 to i64
;   %within = icmp ult i64 %index.4, %length
;   br i1 %within, label %store, label %fail
; store:
;   %at.5 = getelementptr i8, ptr %a, i64 %index.4
;   store i8 1, ptr %at.5, align 1
;   %next.6 = add i64 %i.1, 1
;   %more = icmp ne i64 %next.6, %n
;   br i1 %more, label %loop, label %done, !llvm.loop !2
; done:
;   ret void
; fail:
;   call void @out_of_bounds(i64 %i.1)
;   unreachable
; }
; !2 = distinct !{!2, !{!"llvm.loop.disable_nonforced"}}
; declare i64 @llvm.umin.i64(i64, i64)
