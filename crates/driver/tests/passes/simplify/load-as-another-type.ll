; The first load serves the second, whose result is not poison outside the range.
define float @range_is_dropped(ptr %p, ptr noalias %out) {
  %bits = load i32, ptr %p, !range !0
  store i32 %bits, ptr %out
  %number = load float, ptr %p
  ret float %number
}

!0 = !{i32 0, i32 2}
; expected:
; define float @range_is_dropped(ptr %p, ptr noalias %out) {
;   %bits = load i32, ptr %p, align 4
;   store i32 %bits, ptr %out, align 4
;   %number = bitcast i32 %bits to float
;   ret float %number
; }
