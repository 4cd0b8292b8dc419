; Both pairs of stores need the loads, which rise above the first store. One lane is also returned.
define double @butterfly(ptr noalias %a, ptr noalias %b, double %scale) {
  %a1 = getelementptr double, ptr %a, i64 1
  %b1 = getelementptr double, ptr %b, i64 1
  %x0 = load double, ptr %a
  %y0 = load double, ptr %b
  %scaled0 = fmul double %y0, %scale
  %sum0 = fadd double %x0, %scaled0
  %difference0 = fsub double %x0, %scaled0
  store double %sum0, ptr %a
  store double %difference0, ptr %b
  %x1 = load double, ptr %a1
  %y1 = load double, ptr %b1
  %scaled1 = fmul double %scale, %y1
  %sum1 = fadd double %scaled1, %x1
  %difference1 = fsub double %x1, %scaled1
  store double %sum1, ptr %a1
  store double %difference1, ptr %b1
  ret double %sum0
}
; expected:
; define double @butterfly(ptr noalias %a, ptr noalias %b, double %scale) {
;   %1 = insertelement <2 x double> poison, double %scale, i64 0
;   %2 = shufflevector <2 x double> %1, <2 x double> %1, <2 x i32> zeroinitializer
;   %3 = load <2 x double>, ptr %a, align 8
;   %4 = load <2 x double>, ptr %b, align 8
;   %5 = fmul <2 x double> %4, %2
;   %6 = fadd <2 x double> %3, %5
;   %sum0 = extractelement <2 x double> %6, i64 0
;   store <2 x double> %6, ptr %a, align 8
;   %7 = fsub <2 x double> %3, %5
;   store <2 x double> %7, ptr %b, align 8
;   ret double %sum0
; }
