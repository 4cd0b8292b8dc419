; passes: simple-loop-unswitch,licm
; The check moves out, and then the load behind it.
define void @checked(ptr noalias %out, ptr %p, i1 %ok, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %ok, label %latch, label %fail
latch:
  %x = load i32, ptr %p
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
fail:
  call void @fail(i64 %i)
  unreachable
}

declare void @fail(i64) noreturn
; expected:
; define void @checked(ptr noalias %out, ptr %p, i1 %ok, i64 %n) {
; entry:
;   br i1 %ok, label %0, label %1
; 0:
;   %x = load i32, ptr %p, align 4
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %0 ], [ %next, %latch ]
;   br label %latch
; latch:
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 %x, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; 1:
;   %i.1 = phi i64 [ 0, %entry ]
;   br label %fail
; fail:
;   call void @fail(i64 %i.1)
;   unreachable
; }
; declare void @fail(i64) noreturn
