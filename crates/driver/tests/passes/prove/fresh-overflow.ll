; Nothing is known of a length that has just been loaded but its range, and that rules out the overflow.
define i1 @overflows(ptr %vector) {
  %length = load i64, ptr %vector, !range !{i64 0, i64 -9223372036854775808}, !noundef !{}
  %longer = add i64 %length, 1
  %wrapped = icmp ult i64 %longer, %length
  ret i1 %wrapped
}
; expected:
; define i1 @overflows(ptr %vector) {
;   %length = load i64, ptr %vector, align 8, !range !{i64 0, i64 -9223372036854775808}, !noundef !{}
;   %longer = add i64 %length, 1
;   ret i1 false
; }
