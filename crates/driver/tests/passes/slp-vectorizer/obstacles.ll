declare void @may_throw() memory(none)

; The second load may read what the first store wrote.
define void @overlapping(ptr %to, ptr %from) {
  %to1 = getelementptr double, ptr %to, i64 1
  %from1 = getelementptr double, ptr %from, i64 1
  %x0 = load double, ptr %from
  %y0 = fdiv double %x0, 3.0
  store double %y0, ptr %to
  %x1 = load double, ptr %from1
  %y1 = fdiv double %x1, 3.0
  store double %y1, ptr %to1
  ret void
}

; The first store must be seen if the call throws.
define void @interrupted(ptr %to, double %x0, double %x1) {
  %to1 = getelementptr double, ptr %to, i64 1
  %y0 = fdiv double %x0, 3.0
  %y1 = fdiv double %x1, 3.0
  store double %y0, ptr %to
  call void @may_throw()
  store double %y1, ptr %to1
  ret void
}
; expected:
; declare void @may_throw() memory(none)
; define void @overlapping(ptr %to, ptr %from) {
;   %to1 = getelementptr i8, ptr %to, i64 8
;   %from1 = getelementptr i8, ptr %from, i64 8
;   %x0 = load double, ptr %from, align 8
;   %y0 = fdiv double %x0, 3.000000e+00
;   store double %y0, ptr %to, align 8
;   %x1 = load double, ptr %from1, align 8
;   %y1 = fdiv double %x1, 3.000000e+00
;   store double %y1, ptr %to1, align 8
;   ret void
; }
; define void @interrupted(ptr %to, double %x0, double %x1) {
;   %to1 = getelementptr i8, ptr %to, i64 8
;   %y0 = fdiv double %x0, 3.000000e+00
;   %y1 = fdiv double %x1, 3.000000e+00
;   store double %y0, ptr %to, align 8
;   call void @may_throw()
;   store double %y1, ptr %to1, align 8
;   ret void
; }
