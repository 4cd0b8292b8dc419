; Phis that feed each other keep their meaning.
define i32 @fibonacci(i32 %n) {
entry:
  br label %test
test:
  %a = phi i32 [ 0, %entry ], [ %b, %body ]
  %b = phi i32 [ 1, %entry ], [ %c, %body ]
  %more = icmp ult i32 %a, %n
  br i1 %more, label %body, label %exit
body:
  %c = add i32 %a, %b
  call void @tick()
  br label %test
exit:
  ret i32 %b
}

declare void @tick()
; expected:
; define i32 @fibonacci(i32 %n) {
; entry:
;   %more = icmp ult i32 0, %n
;   br i1 %more, label %0, label %exit
; 0:
;   br label %body
; body:
;   %a = phi i32 [ 0, %0 ], [ %b, %body ]
;   %b = phi i32 [ 1, %0 ], [ %c, %body ]
;   %c = add i32 %a, %b
;   call void @tick()
;   %more.1 = icmp ult i32 %b, %n
;   br i1 %more.1, label %body, label %1
; 1:
;   br label %exit
; exit:
;   %b.2 = phi i32 [ 1, %entry ], [ %c, %1 ]
;   ret i32 %b.2
; }
; declare void @tick()
