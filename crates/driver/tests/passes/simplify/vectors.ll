; passes: simplify,dce
define <4 x float> @splat(float %x) {
  %one = insertelement <4 x float> undef, float %x, i64 0
  %two = insertelement <4 x float> %one, float %x, i64 1
  %three = insertelement <4 x float> %two, float %x, i64 2
  %four = insertelement <4 x float> %three, float %x, i64 3
  ret <4 x float> %four
}

define <2 x i32> @gathered(<4 x i32> %a, <4 x i32> %b) {
  %x = extractelement <4 x i32> %a, i64 3
  %y = extractelement <4 x i32> %b, i64 1
  %one = insertelement <2 x i32> poison, i32 %x, i64 0
  %two = insertelement <2 x i32> %one, i32 %y, i64 1
  ret <2 x i32> %two
}

define <2 x i32> @half_of_two(<2 x i32> %a, <2 x i32> %b) {
  %both = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %half = shufflevector <4 x i32> %both, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  ret <2 x i32> %half
}

; How Rust spells a comparison and `pmovmskb`.
define i16 @move_mask(<16 x i8> %a, <16 x i8> %b) {
  %equal = icmp eq <16 x i8> %a, %b
  %mask = sext <16 x i1> %equal to <16 x i8>
  %negative = icmp slt <16 x i8> %mask, zeroinitializer
  %again = sext <16 x i1> %negative to <16 x i8>
  %signs = lshr <16 x i8> %again, splat (i8 7)
  %truths = trunc <16 x i8> %signs to <16 x i1>
  %bits = bitcast <16 x i1> %truths to i16
  ret i16 %bits
}
; expected:
; define <4 x float> @splat(float %x) {
;   %1 = insertelement <4 x float> poison, float %x, i64 0
;   %four = shufflevector <4 x float> %1, <4 x float> poison, <4 x i32> zeroinitializer
;   ret <4 x float> %four
; }
; define <2 x i32> @gathered(<4 x i32> %a, <4 x i32> %b) {
;   %two = shufflevector <4 x i32> %a, <4 x i32> %b, <2 x i32> <i32 3, i32 5>
;   ret <2 x i32> %two
; }
; define <2 x i32> @half_of_two(<2 x i32> %a, <2 x i32> %b) {
;   ret <2 x i32> %b
; }
; define i16 @move_mask(<16 x i8> %a, <16 x i8> %b) {
;   %equal = icmp eq <16 x i8> %a, %b
;   %bits = bitcast <16 x i1> %equal to i16
;   ret i16 %bits
; }
