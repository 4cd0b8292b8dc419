target triple = "x86_64-unknown-linux-gnu"
; The divisions are packed, and the sum keeps its order.
define double @quotients(double %sum, double %t) {
  %a = fadd double %t, 1.0
  %first = fdiv double 3.0, %a
  %partial = fadd double %sum, %first
  %b = fadd double %t, 2.0
  %second = fdiv double 5.0, %b
  %total = fadd double %partial, %second
  ret double %total
}
; expected:
; define double @quotients(double %sum, double %t) {
;   %1 = insertelement <2 x double> poison, double %t, i64 0
;   %2 = shufflevector <2 x double> %1, <2 x double> %1, <2 x i32> zeroinitializer
;   %3 = fadd <2 x double> %2, <double 1.000000e+00, double 2.000000e+00>
;   %4 = fdiv <2 x double> <double 3.000000e+00, double 5.000000e+00>, %3
;   %first = extractelement <2 x double> %4, i64 0
;   %second = extractelement <2 x double> %4, i64 1
;   %partial = fadd double %sum, %first
;   %total = fadd double %partial, %second
;   ret double %total
; }
