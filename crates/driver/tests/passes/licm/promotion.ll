; The sum lives in a phi, and is stored at the exit.
define void @promoted(ptr %sum, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %sum
  %new = add i32 %old, 3
  store i32 %new, ptr %sum
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; A store that may never run stays where it is, but the load goes.
define void @conditional(ptr align 4 dereferenceable(4) %sum, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %late = icmp ugt i64 %i, 2
  br i1 %late, label %arm, label %latch
arm:
  %old = load i32, ptr %sum
  %new = add i32 %old, 3
  store i32 %new, ptr %sum
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; So does one that a handler might see.
define void @throwing(ptr noalias %sum, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %sum
  %new = add i32 %old, 3
  store i32 %new, ptr %sum
  call void @tick()
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Another store may reach the sum.
define void @aliased(ptr %sum, ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %sum
  %new = add i32 %old, 3
  store i32 %new, ptr %sum
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare void @tick()
; expected:
; define void @promoted(ptr %sum, i64 %n) {
; entry:
;   %0 = load i32, ptr %sum, align 4
;   br label %loop
; loop:
;   %old = phi i32 [ %0, %entry ], [ %new, %loop ]
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %new = add i32 %old, 3
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   store i32 %new, ptr %sum, align 4
;   ret void
; }
; define void @conditional(ptr align 4 dereferenceable(4) %sum, i64 %n) {
; entry:
;   %0 = load i32, ptr %sum, align 4
;   br label %loop
; loop:
;   %old = phi i32 [ %0, %entry ], [ %1, %latch ]
;   %i = phi i64 [ 0, %entry ], [ %next, %latch ]
;   %late = icmp ugt i64 %i, 2
;   br i1 %late, label %arm, label %latch
; arm:
;   %new = add i32 %old, 3
;   store i32 %new, ptr %sum, align 4
;   br label %latch
; latch:
;   %1 = phi i32 [ %old, %loop ], [ %new, %arm ]
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @throwing(ptr noalias %sum, i64 %n) {
; entry:
;   %0 = load i32, ptr %sum, align 4
;   br label %loop
; loop:
;   %old = phi i32 [ %0, %entry ], [ %new, %loop ]
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %new = add i32 %old, 3
;   store i32 %new, ptr %sum, align 4
;   call void @tick()
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @aliased(ptr %sum, ptr %out, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %old = load i32, ptr %sum, align 4
;   %new = add i32 %old, 3
;   store i32 %new, ptr %sum, align 4
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 0, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; declare void @tick()
