; passes: aggressive-instcombine,dce
define i8 @rotate(i8 %x, i8 %y, i8 %n) {
  %up = and i8 %n, 7
  %minus = sub i8 0, %n
  %down = and i8 %minus, 7
  %high = shl i8 %x, %up
  %low = lshr i8 %x, %down
  %result = or i8 %high, %low
  ret i8 %result
}
; By zero, these give `x + x` and `x | y`.
define i8 @sum(i8 %x, i8 %y, i8 %n) {
  %up = and i8 %n, 7
  %minus = sub i8 0, %n
  %down = and i8 %minus, 7
  %high = shl i8 %x, %up
  %low = lshr i8 %x, %down
  %result = add i8 %high, %low
  ret i8 %result
}
define i8 @two_values(i8 %x, i8 %y, i8 %n) {
  %up = and i8 %n, 7
  %minus = sub i8 0, %n
  %down = and i8 %minus, 7
  %high = shl i8 %x, %up
  %low = lshr i8 %y, %down
  %result = or i8 %high, %low
  ret i8 %result
}
define i8 @funnel(i8 %x, i8 %y) {
  %high = shl i8 %x, 3
  %low = lshr i8 %y, 5
  %result = xor i8 %low, %high
  ret i8 %result
}
; expected:
; define i8 @rotate(i8 %x, i8 %y, i8 %n) {
;   %up = and i8 %n, 7
;   %result = call i8 @llvm.fshl.i8(i8 %x, i8 %x, i8 %up)
;   ret i8 %result
; }
; define i8 @sum(i8 %x, i8 %y, i8 %n) {
;   %up = and i8 %n, 7
;   %minus = sub i8 0, %n
;   %down = and i8 %minus, 7
;   %high = shl i8 %x, %up
;   %low = lshr i8 %x, %down
;   %result = add i8 %high, %low
;   ret i8 %result
; }
; define i8 @two_values(i8 %x, i8 %y, i8 %n) {
;   %up = and i8 %n, 7
;   %minus = sub i8 0, %n
;   %down = and i8 %minus, 7
;   %high = shl i8 %x, %up
;   %low = lshr i8 %y, %down
;   %result = or i8 %high, %low
;   ret i8 %result
; }
; define i8 @funnel(i8 %x, i8 %y) {
;   %result = call i8 @llvm.fshl.i8(i8 %x, i8 %y, i8 3)
;   ret i8 %result
; }
; declare i8 @llvm.fshl.i8(i8, i8, i8)
