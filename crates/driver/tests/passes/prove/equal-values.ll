; The later of two equal integers gives way to the parameter. Equal pointers may differ in provenance, and stay.
declare i32 @make()
declare void @use(i32, ptr)
define void @equal(i32 %x, ptr %p, ptr %q) {
entry:
  %y = call i32 @make()
  %numbers = icmp eq i32 %x, %y
  %pointers = icmp eq ptr %p, %q
  %both = select i1 %numbers, i1 %pointers, i1 false
  br i1 %both, label %same, label %exit
same:
  call void @use(i32 %y, ptr %q)
  br label %exit
exit:
  ret void
}
; expected:
; declare i32 @make()
; declare void @use(i32, ptr)
; define void @equal(i32 %x, ptr %p, ptr %q) {
; entry:
;   %y = call i32 @make()
;   %numbers = icmp eq i32 %x, %y
;   %pointers = icmp eq ptr %p, %q
;   %both = select i1 %numbers, i1 %pointers, i1 false
;   br i1 %both, label %same, label %exit
; same:
;   call void @use(i32 %x, ptr %q)
;   br label %exit
; exit:
;   ret void
; }
