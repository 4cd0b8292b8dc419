; Arithmetic, a division that is sure to run, and a load that no store reaches all move.
define void @moves(ptr noalias %out, ptr %p, i32 %a, i32 %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %q = sdiv i32 %a, %b
  %v = add i32 %x, %q
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %v, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The store may reach the load in a later iteration.
define void @aliased(ptr %out, ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %v = add i32 %x, 1
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %v, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @moves(ptr noalias %out, ptr %p, i32 %a, i32 %b, i64 %n) {
; entry:
;   %x = load i32, ptr %p, align 4
;   %q = sdiv i32 %a, %b
;   %v = add i32 %x, %q
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 %v, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @aliased(ptr %out, ptr %p, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %x = load i32, ptr %p, align 4
;   %v = add i32 %x, 1
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 %v, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
