; Behind a test, only the load that cannot fault moves, and it loses `!noundef`.
define void @guarded(ptr noalias %out, ptr align 4 dereferenceable(4) %safe, ptr %p, i32 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %late = icmp ugt i64 %i, 2
  br i1 %late, label %arm, label %latch
arm:
  %x = load i32, ptr %safe, !noundef !0
  %y = load i32, ptr %p
  %q = udiv i32 %x, %d
  %v = add i32 %q, %y
  store i32 %v, ptr %out
  br label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The call may never return.
define i32 @after_call(ptr noalias %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @tick()
  %x = load i32, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %x
}

declare void @tick()

!0 = !{}
; expected:
; define void @guarded(ptr noalias %out, ptr align 4 dereferenceable(4) %safe, ptr %p, i32 %d, i64 %n) {
; entry:
;   %x = load i32, ptr %safe, align 4
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %latch ]
;   %late = icmp ugt i64 %i, 2
;   br i1 %late, label %arm, label %latch
; arm:
;   %y = load i32, ptr %p, align 4
;   %q = udiv i32 %x, %d
;   %v = add i32 %q, %y
;   store i32 %v, ptr %out, align 4
;   br label %latch
; latch:
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define i32 @after_call(ptr noalias %p, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   call void @tick()
;   %x = load i32, ptr %p, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret i32 %x
; }
; declare void @tick()
