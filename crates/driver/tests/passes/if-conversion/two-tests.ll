; The second test may be poison when the first fails, so they are joined by a select.
declare void @inside()
define void @both(i32 %x, i32 %y) {
entry:
  %first = icmp sgt i32 %x, 0
  br i1 %first, label %next, label %out
next:
  %second = icmp eq i32 %y, 0
  br i1 %second, label %out, label %in
in:
  call void @inside()
  br label %out
out:
  ret void
}
; expected:
; declare void @inside()
; define void @both(i32 %x, i32 %y) {
; entry:
;   %first = icmp sgt i32 %x, 0
;   %second = icmp eq i32 %y, 0
;   %0 = xor i1 %second, true
;   %1 = select i1 %first, i1 %0, i1 false
;   br i1 %1, label %in, label %out
; in:
;   call void @inside()
;   br label %out
; out:
;   ret void
; }
