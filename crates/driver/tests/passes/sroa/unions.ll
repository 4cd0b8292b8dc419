; An integer is cut at narrower accesses. A double is not, and gives up part of its bits.
define i64 @halves(i32 %low, i32 %high) {
  %pair = alloca i64
  store i32 %low, ptr %pair
  %upper = getelementptr i8, ptr %pair, i64 4
  store i32 %high, ptr %upper
  %both = load i64, ptr %pair
  ret i64 %both
}
define double @patched(double %d, i16 %top) {
  %slot = alloca double
  store double %d, ptr %slot
  %upper = getelementptr i8, ptr %slot, i64 6
  store i16 %top, ptr %upper
  %r = load double, ptr %slot
  ret double %r
}
define float @lane(<2 x float> %v) {
  %slot = alloca <2 x float>
  store <2 x float> %v, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 4
  %r = load float, ptr %second
  ret float %r
}
; expected:
; define i64 @halves(i32 %low, i32 %high) {
;   %1 = zext i32 %low to i64
;   %2 = zext i32 %high to i64
;   %3 = shl nuw i64 %2, 32
;   %both = or disjoint i64 %1, %3
;   ret i64 %both
; }
; define double @patched(double %d, i16 %top) {
;   %1 = freeze double %d
;   %2 = freeze i16 %top
;   %3 = bitcast double %1 to i64
;   %4 = and i64 %3, 281474976710655
;   %5 = zext i16 %2 to i64
;   %6 = shl nuw i64 %5, 48
;   %7 = or disjoint i64 %4, %6
;   %slot = bitcast i64 %7 to double
;   ret double %slot
; }
; define float @lane(<2 x float> %v) {
;   %r = extractelement <2 x float> %v, i64 1
;   ret float %r
; }
