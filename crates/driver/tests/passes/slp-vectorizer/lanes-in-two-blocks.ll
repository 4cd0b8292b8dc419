; The right arm must not wait for the vector that the left one makes of the same lanes.
target triple = "x86_64-unknown-linux-gnu"
define void @f(<4 x float> %v, float %z, ptr noalias %p, ptr noalias %q, ptr noalias %r, i1 %c) {
entry:
  %e0 = extractelement <4 x float> %v, i64 0
  %e2 = extractelement <4 x float> %v, i64 2
  %e3 = extractelement <4 x float> %v, i64 3
  br i1 %c, label %left, label %right
left:
  %e1 = extractelement <4 x float> %v, i64 1
  %a0 = fmul float %e0, 2.0
  %a1 = fmul float %e1, 3.0
  %a2 = fmul float %e2, 4.0
  %a3 = fmul float %e3, 5.0
  store float %a0, ptr %p
  %p1 = getelementptr i8, ptr %p, i64 4
  store float %a1, ptr %p1
  %p2 = getelementptr i8, ptr %p, i64 8
  store float %a2, ptr %p2
  %p3 = getelementptr i8, ptr %p, i64 12
  store float %a3, ptr %p3
  ret void
right:
  %b0 = fdiv float %e0, 7.0
  %b1 = fdiv float %z, 3.0
  %b2 = fdiv float %e2, 9.0
  %b3 = fdiv float %e3, 5.0
  store float %b0, ptr %q
  %q1 = getelementptr i8, ptr %q, i64 4
  store float %b1, ptr %q1
  %q2 = getelementptr i8, ptr %q, i64 8
  store float %b2, ptr %q2
  %q3 = getelementptr i8, ptr %q, i64 12
  store float %b3, ptr %q3
  ret void
}
; expected:
; define void @f(<4 x float> %v, float %z, ptr noalias %p, ptr noalias %q, ptr noalias %r, i1 %c) {
; entry:
;   %e0 = extractelement <4 x float> %v, i64 0
;   %e2 = extractelement <4 x float> %v, i64 2
;   %e3 = extractelement <4 x float> %v, i64 3
;   %0 = insertelement <4 x float> poison, float %e0, i64 0
;   %1 = insertelement <4 x float> %0, float %z, i64 1
;   %2 = insertelement <4 x float> %1, float %e2, i64 2
;   %3 = insertelement <4 x float> %2, float %e3, i64 3
;   br i1 %c, label %left, label %right
; left:
;   %4 = fmul <4 x float> %v, <float 2.000000e+00, float 3.000000e+00, float 4.000000e+00, float 5.000000e+00>
;   store <4 x float> %4, ptr %p, align 4
;   ret void
; right:
;   %5 = fdiv <4 x float> %3, <float 7.000000e+00, float 3.000000e+00, float 9.000000e+00, float 5.000000e+00>
;   store <4 x float> %5, ptr %q, align 4
;   ret void
; }
