; A slot is held as its finest lanes, so that poison in one of them stays there.
define i16 @first_lane(float %f, i16 %x) {
  %slot = alloca i32
  store float %f, ptr %slot
  %half = insertelement <2 x i16> poison, i16 %x, i64 0
  store <2 x i16> %half, ptr %slot
  %r = load i16, ptr %slot
  ret i16 %r
}
define i8 @first_byte(float %f) {
  %slot = alloca i32
  store float %f, ptr %slot
  store <2 x i16> <i16 56, i16 poison>, ptr %slot
  %r = load i8, ptr %slot
  ret i8 %r
}
; expected:
; define i16 @first_lane(float %f, i16 %x) {
;   %slot = bitcast float %f to <2 x i16>
;   %half = insertelement <2 x i16> poison, i16 %x, i64 0
;   %r = extractelement <2 x i16> %half, i64 0
;   ret i16 %r
; }
; define i8 @first_byte(float %f) {
;   %slot = bitcast float %f to <4 x i8>
;   %slot.1 = bitcast <2 x i16> <i16 56, i16 poison> to <4 x i8>
;   %r = extractelement <4 x i8> %slot.1, i64 0
;   ret i8 %r
; }
