; Each iteration reads what the last one wrote.
define void @powers(ptr %a, ptr %other, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i32, ptr %a, i64 %i
  %to = getelementptr i32, ptr %a, i64 %next
  %x = load i32, ptr %from
  %y = mul i32 %x, 3
  store i32 %y, ptr %to
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @powers(ptr %a, ptr %other, i64 %n) {
; entry:
;   %0 = load i32, ptr %a, align 4
;   br label %loop
; loop:
;   %x = phi i32 [ %0, %entry ], [ %y, %loop ]
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %next = add i64 %i, 1
;   %from = getelementptr [4 x i8], ptr %a, i64 %i
;   %to = getelementptr [4 x i8], ptr %a, i64 %next
;   %y = mul i32 %x, 3
;   store i32 %y, ptr %to, align 4
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
