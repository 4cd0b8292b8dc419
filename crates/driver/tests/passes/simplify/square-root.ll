; A sum of squares cannot set `errno`. A product of two numbers can.
declare double @sqrt(double)
define double @length(double noundef %x, double noundef %y) {
  %xx = fmul double %x, %x
  %yy = fmul double %y, %y
  %sum = fadd double %xx, %yy
  %root = call double @sqrt(double %sum)
  ret double %root
}
define double @mean(double noundef %x, double noundef %y) {
  %product = fmul double %x, %y
  %root = call double @sqrt(double %product)
  ret double %root
}
; expected:
; declare double @sqrt(double)
; define double @length(double noundef %x, double noundef %y) {
;   %xx = fmul double %x, %x
;   %yy = fmul double %y, %y
;   %sum = fadd double %xx, %yy
;   %root = call double @llvm.sqrt.f64(double %sum)
;   ret double %root
; }
; define double @mean(double noundef %x, double noundef %y) {
;   %product = fmul double %x, %y
;   %root = call double @sqrt(double %product)
;   ret double %root
; }
; declare double @llvm.sqrt.f64(double)
