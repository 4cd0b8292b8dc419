; A vector is held in the widest lanes that no access divides, so that poison stays in its own bytes.
define <2 x i64> @from_narrow_lanes(i32 %a, i32 %b, i64 %c) {
  %slot = alloca [16 x i8], align 16
  store i32 %a, ptr %slot
  %second = getelementptr i8, ptr %slot, i64 4
  store i32 %b, ptr %second
  %half = getelementptr i8, ptr %slot, i64 8
  store i64 %c, ptr %half
  %vector = load <2 x i64>, ptr %slot
  ret <2 x i64> %vector
}

define i32 @narrow_lane(<2 x i64> %vector) {
  %slot = alloca [16 x i8], align 16
  store <2 x i64> %vector, ptr %slot
  %last = getelementptr i8, ptr %slot, i64 12
  %lane = load i32, ptr %last
  ret i32 %lane
}

define i64 @two_lanes(<4 x float> %vector, ptr noalias %out) {
  %slot = alloca [16 x i8], align 16
  store <4 x float> %vector, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %slot, i64 8, i1 false)
  %half = getelementptr i8, ptr %slot, i64 8
  %lanes = load i64, ptr %half
  ret i64 %lanes
}

define <4 x float> @from_halves(<2 x float> %low, <8 x i8> %high) {
  %slot = alloca [16 x i8], align 16
  store <2 x float> %low, ptr %slot
  %half = getelementptr i8, ptr %slot, i64 8
  store <8 x i8> %high, ptr %half
  %vector = load <4 x float>, ptr %slot
  ret <4 x float> %vector
}
; expected:
; define <2 x i64> @from_narrow_lanes(i32 %a, i32 %b, i64 %c) {
;   %slot = insertelement <4 x i32> undef, i32 %a, i64 0
;   %slot.1 = insertelement <4 x i32> %slot, i32 %b, i64 1
;   %1 = bitcast i64 %c to <2 x i32>
;   %2 = shufflevector <2 x i32> %1, <2 x i32> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
;   %slot.2 = shufflevector <4 x i32> %slot.1, <4 x i32> %2, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
;   %vector = bitcast <4 x i32> %slot.2 to <2 x i64>
;   ret <2 x i64> %vector
; }
; define i32 @narrow_lane(<2 x i64> %vector) {
;   %slot = bitcast <2 x i64> %vector to <4 x i32>
;   %lane = extractelement <4 x i32> %slot, i64 3
;   ret i32 %lane
; }
; define i64 @two_lanes(<4 x float> %vector, ptr noalias %out) {
;   %1 = shufflevector <4 x float> %vector, <4 x float> poison, <2 x i32> <i32 0, i32 1>
;   store <2 x float> %1, ptr %out, align 1
;   %2 = bitcast <4 x float> %vector to <2 x i64>
;   %lanes = extractelement <2 x i64> %2, i64 1
;   ret i64 %lanes
; }
; define <4 x float> @from_halves(<2 x float> %low, <8 x i8> %high) {
;   %1 = bitcast <2 x float> %low to <8 x i8>
;   %2 = shufflevector <8 x i8> %1, <8 x i8> poison, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
;   %slot = shufflevector <16 x i8> undef, <16 x i8> %2, <16 x i32> <i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
;   %3 = shufflevector <8 x i8> %high, <8 x i8> poison, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison, i32 poison>
;   %slot.1 = shufflevector <16 x i8> %slot, <16 x i8> %3, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 16, i32 17, i32 18, i32 19, i32 20, i32 21, i32 22, i32 23>
;   %vector = bitcast <16 x i8> %slot.1 to <4 x float>
;   ret <4 x float> %vector
; }
