; x ≤ z ≤ y = x makes all three one. Orders of unlike signedness close no cycle.
declare void @use(i32, i32)
define void @cycle(i32 %x, i32 %y, i32 %z) {
entry:
  %first = icmp sle i32 %x, %z
  br i1 %first, label %above, label %exit
above:
  %second = icmp sgt i32 %z, %y
  br i1 %second, label %exit, label %between
between:
  %third = icmp eq i32 %x, %y
  br i1 %third, label %same, label %exit
same:
  call void @use(i32 %y, i32 %z)
  br label %exit
exit:
  ret void
}
define void @mixed(i32 %x, i32 %y) {
entry:
  %signed = icmp sle i32 %x, %y
  %unsigned = icmp ule i32 %y, %x
  %both = and i1 %signed, %unsigned
  br i1 %both, label %either, label %exit
either:
  call void @use(i32 %x, i32 %y)
  br label %exit
exit:
  ret void
}
; expected:
; declare void @use(i32, i32)
; define void @cycle(i32 %x, i32 %y, i32 %z) {
; entry:
;   %first = icmp sle i32 %x, %z
;   br i1 %first, label %above, label %exit
; above:
;   %second = icmp sgt i32 %z, %y
;   br i1 %second, label %exit, label %between
; between:
;   %third = icmp eq i32 %x, %y
;   br i1 %third, label %same, label %exit
; same:
;   call void @use(i32 %x, i32 %x)
;   br label %exit
; exit:
;   ret void
; }
; define void @mixed(i32 %x, i32 %y) {
; entry:
;   %signed = icmp sle i32 %x, %y
;   %unsigned = icmp ule i32 %y, %x
;   %both = and i1 %signed, %unsigned
;   br i1 %both, label %either, label %exit
; either:
;   call void @use(i32 %x, i32 %y)
;   br label %exit
; exit:
;   ret void
; }
