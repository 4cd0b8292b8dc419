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
