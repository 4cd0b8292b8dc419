; The first branch decides nothing. The second decides a phi that is needed.
define i32 @choices(i32 %x) {
entry:
  %odd = trunc i32 %x to i1
  br i1 %odd, label %idle, label %middle
idle:
  %unused = mul i32 %x, 3
  br label %middle
middle:
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %set, label %exit
set:
  br label %exit
exit:
  %r = phi i32 [ 1, %set ], [ 2, %middle ]
  ret i32 %r
}
; expected:
; define i32 @choices(i32 %x) {
; entry:
;   br label %middle
; middle:
;   %zero = icmp eq i32 %x, 0
;   br i1 %zero, label %set, label %exit
; set:
;   br label %exit
; exit:
;   %r = phi i32 [ 2, %middle ], [ 1, %set ]
;   ret i32 %r
; }
