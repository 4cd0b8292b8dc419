; passes: load-pre<loop-headers>
; The element that sinks is what the last round stored.
define void @sink(ptr %a) {
entry:
  br label %loop
loop:
  %j = phi i64 [ 4, %entry ], [ %before, %swap ]
  %before = add nsw i64 %j, -1
  %p = getelementptr inbounds i8, ptr %a, i64 %before
  %q = getelementptr inbounds i8, ptr %a, i64 %j
  %left = load i8, ptr %p
  %right = load i8, ptr %q
  %wrong = icmp ugt i8 %left, %right
  br i1 %wrong, label %swap, label %exit
swap:
  store i8 %right, ptr %p
  store i8 %left, ptr %q
  %more = icmp ne i64 %before, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @sink(ptr %a) {
; entry:
;   %0 = getelementptr i8, ptr %a, i64 4
;   %right = load i8, ptr %0, align 1
;   br label %loop
; loop:
;   %j = phi i64 [ 4, %entry ], [ %before, %swap ]
;   %before = add nsw i64 %j, -1
;   %p = getelementptr inbounds i8, ptr %a, i64 %before
;   %q = getelementptr inbounds i8, ptr %a, i64 %j
;   %left = load i8, ptr %p, align 1
;   %wrong = icmp ugt i8 %left, %right
;   br i1 %wrong, label %swap, label %exit
; swap:
;   store i8 %right, ptr %p, align 1
;   store i8 %left, ptr %q, align 1
;   %more = icmp ne i64 %before, 0
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
