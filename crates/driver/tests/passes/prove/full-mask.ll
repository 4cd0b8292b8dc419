; A mask of all 64 bits is one less than no divisor.
define i1 @full_mask(i64 %x, i64 %y) {
  %same = and i64 %x, -1
  %less = icmp ult i64 %same, %y
  ret i1 %less
}
; expected:
; define i1 @full_mask(i64 %x, i64 %y) {
;   %same = and i64 %x, -1
;   %less = icmp ult i64 %same, %y
;   ret i1 %less
; }
