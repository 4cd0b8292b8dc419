; A latch that only steps joins the test, and nothing is copied.
define ptr @end(ptr %s) {
entry:
  br label %test
test:
  %p = phi ptr [ %s, %entry ], [ %next, %step ]
  %c = load i8, ptr %p
  %done = icmp eq i8 %c, 0
  br i1 %done, label %exit, label %step
step:
  %next = getelementptr inbounds i8, ptr %p, i64 1
  br label %test
exit:
  ret ptr %p
}
; expected:
; define ptr @end(ptr %s) {
; entry:
;   br label %test
; test:
;   %p = phi ptr [ %s, %entry ], [ %next, %test ]
;   %c = load i8, ptr %p, align 1
;   %done = icmp eq i8 %c, 0
;   %next = getelementptr inbounds i8, ptr %p, i64 1
;   br i1 %done, label %exit, label %test
; exit:
;   ret ptr %p
; }
