; a ≤ b with b ≠ a gives a < b, but only below both tests and only in that signedness.
declare void @use(i1, i1)
define void @f(i32 %a, i32 %b) {
entry:
  %ordered = icmp sle i32 %a, %b
  br i1 %ordered, label %next, label %exit
next:
  %equal = icmp eq i32 %b, %a
  br i1 %equal, label %join, label %less
less:
  %signed = icmp sgt i32 %b, %a
  %unsigned = icmp ult i32 %a, %b
  call void @use(i1 %signed, i1 %unsigned)
  br label %join
join:
  %strict = icmp slt i32 %a, %b
  %greater = icmp sgt i32 %a, %b
  call void @use(i1 %strict, i1 %greater)
  br label %exit
exit:
  ret void
}
; expected:
; declare void @use(i1, i1)
; define void @f(i32 %a, i32 %b) {
; entry:
;   %ordered = icmp sle i32 %a, %b
;   br i1 %ordered, label %next, label %exit
; next:
;   %equal = icmp eq i32 %b, %a
;   br i1 %equal, label %join, label %less
; less:
;   %unsigned = icmp ult i32 %a, %b
;   call void @use(i1 true, i1 %unsigned)
;   br label %join
; join:
;   %strict = icmp slt i32 %a, %b
;   call void @use(i1 %strict, i1 false)
;   br label %exit
; exit:
;   ret void
; }
