; The result is at most `%limit`. If it is below 10 it is poison, which does not make `%limit` 10 or more.
declare void @use(i8)
define i8 @clamp(i8 noundef %x, i8 noundef %limit) noinline {
entry:
  %fits = icmp ult i8 %x, %limit
  br i1 %fits, label %keep, label %cut
keep:
  call void @use(i8 %x)
  ret i8 %x
cut:
  ret i8 %limit
}
define i1 @caller(i8 %x, i8 %limit) {
  %result = call range(i8 10, 20) i8 @clamp(i8 %x, i8 %limit)
  call void @use(i8 %result)
  %small = icmp ult i8 %limit, 10
  ret i1 %small
}
; expected:
; declare void @use(i8)
; define i8 @clamp(i8 noundef %x, i8 noundef %limit) local_unnamed_addr noinline {
; entry:
;   %fits = icmp ult i8 %x, %limit
;   br i1 %fits, label %keep, label %cut
; keep:
;   tail call void @use(i8 %x)
;   ret i8 %x
; cut:
;   ret i8 %limit
; }
; define i1 @caller(i8 %x, i8 %limit) local_unnamed_addr {
;   %result = call range(i8 10, 20) i8 @clamp(i8 %x, i8 %limit)
;   tail call void @use(i8 %result)
;   %small = icmp ult i8 %limit, 10
;   ret i1 %small
; }
