; A convergent call may not be copied.
define i32 @stays(ptr %p, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %total, %body ]
  call void @barrier()
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %x = load i32, ptr %p
  %total = add i32 %sum, %x
  %next = add nsw i32 %i, 1
  br label %test
exit:
  ret i32 %sum
}

declare void @barrier() convergent
; expected:
; define i32 @stays(ptr %p, i32 %n) {
; entry:
;   br label %test
; test:
;   %i = phi i32 [ 0, %entry ], [ %next, %body ]
;   %sum = phi i32 [ 0, %entry ], [ %total, %body ]
;   call void @barrier()
;   %more = icmp slt i32 %i, %n
;   br i1 %more, label %body, label %exit
; body:
;   %x = load i32, ptr %p, align 4
;   %total = add i32 %sum, %x
;   %next = add nsw i32 %i, 1
;   br label %test
; exit:
;   ret i32 %sum
; }
; declare void @barrier() convergent
