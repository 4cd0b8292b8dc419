; passes: tailcallelim<recursion>,tailcallelim<mark>
; Each call keeps its frame if the function asks for that.
define void @walk(i8 %depth) "disable-tail-calls"="true" {
  %done = icmp eq i8 %depth, 0
  br i1 %done, label %end, label %again
again:
  %less = add i8 %depth, -1
  call void @walk(i8 %less)
  ret void
end:
  ret void
}
; expected:
; define void @walk(i8 %depth) #0 {
;   %done = icmp eq i8 %depth, 0
;   br i1 %done, label %end, label %again
; end:
;   ret void
; again:
;   %less = add i8 %depth, -1
;   call void @walk(i8 %less)
;   ret void
; }
; attributes #0 = { "disable-tail-calls"="true" }
