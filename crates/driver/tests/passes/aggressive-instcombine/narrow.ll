; passes: aggressive-instcombine,dce
define i16 @swap(i16 %x) {
  %wide = zext i16 %x to i32
  %high = shl i32 %wide, 8
  %low = lshr i32 %wide, 8
  %both = or i32 %high, %low
  %result = trunc i32 %both to i16
  ret i16 %result
}
define i8 @rotate(i8 %x, i32 %n) {
  %up = and i32 %n, 15
  %down = sub i32 8, %up
  %wide = zext i8 %x to i32
  %high = shl i32 %wide, %up
  %low = ashr i32 %wide, %down
  %both = or i32 %low, %high
  %result = trunc i32 %both to i8
  ret i8 %result
}
; expected:
; define i16 @swap(i16 %x) {
;   %result = call i16 @llvm.bswap.i16(i16 %x)
;   ret i16 %result
; }
; define i8 @rotate(i8 %x, i32 %n) {
;   %up = and i32 %n, 15
;   %1 = trunc i32 %up to i8
;   %result = call i8 @llvm.fshl.i8(i8 %x, i8 %x, i8 %1)
;   ret i8 %result
; }
; declare i16 @llvm.bswap.i16(i16)
; declare i8 @llvm.fshl.i8(i8, i8, i8)
