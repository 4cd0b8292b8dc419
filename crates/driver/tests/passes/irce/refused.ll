; passes: irce,simplify,adce,simplifycfg
declare void @out_of_bounds(i64) noreturn
declare void @work()

; The index cannot be foreseen.
define void @loaded(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %index = load i64, ptr %a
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

; Beside a call, a check costs too little to repay a copy.
define void @calling(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  call void @work()
  %within = icmp ult i64 %i, %length
  br i1 %within, label %store, label %fail
store:
  %at = getelementptr i8, ptr %a, i64 %i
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

; A search may end at once.
define void @search(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %byte = load i8, ptr %a
  %found = icmp eq i8 %byte, 0
  br i1 %found, label %done, label %check
check:
  %within = icmp ult i64 %i, %length
  br i1 %within, label %store, label %fail
store:
  %at = getelementptr i8, ptr %a, i64 %i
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
; declare void @work()
; define void @loaded(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %store ]
;   %index = load i64, ptr %a, align 8
;   %within = icmp ult i64 %index, %length
;   br i1 %within, label %store, label %fail
; store:
;   %at = getelementptr i8, ptr %a, i64 %index
;   store i8 1, ptr %at, align 1
;   %next = add i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; fail:
;   call void @out_of_bounds(i64 %i)
;   unreachable
; }
; define void @calling(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %store ]
;   call void @work()
;   %within = icmp ult i64 %i, %length
;   br i1 %within, label %store, label %fail
; store:
;   %at = getelementptr i8, ptr %a, i64 %i
;   store i8 1, ptr %at, align 1
;   %next = add i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; fail:
;   call void @out_of_bounds(i64 %i)
;   unreachable
; }
; define void @search(ptr %a, i64 noundef %length, i64 noundef %n, i64 noundef %k) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %store ]
;   %byte = load i8, ptr %a, align 1
;   %found = icmp eq i8 %byte, 0
;   br i1 %found, label %done, label %check
; check:
;   %within = icmp ult i64 %i, %length
;   br i1 %within, label %store, label %fail
; store:
;   %at = getelementptr i8, ptr %a, i64 %i
;   store i8 1, ptr %at, align 1
;   %next = add i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; fail:
;   call void @out_of_bounds(i64 %i)
;   unreachable
; }
