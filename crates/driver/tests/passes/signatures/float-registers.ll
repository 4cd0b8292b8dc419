; A caller without SSE would not pass a double where the callee looks for it.
define internal i1 @is_three(ptr %p) noinline "target-cpu"="x86-64" {
  %value = load double, ptr %p
  %equal = fcmp oeq double %value, 3.0
  ret i1 %equal
}

define i1 @ask(ptr %p) "target-cpu"="x86-64" "target-features"="-sse,-sse2" {
  %answer = call i1 @is_three(ptr %p)
  ret i1 %answer
}
; expected:
; define internal i1 @is_three(ptr %p) noinline #0 {
;   %value = load double, ptr %p, align 8
;   %equal = fcmp oeq double %value, 3.000000e+00
;   ret i1 %equal
; }
; define i1 @ask(ptr %p) #1 {
;   %answer = call i1 @is_three(ptr %p)
;   ret i1 %answer
; }
; attributes #0 = { "target-cpu"="x86-64" }
; attributes #1 = { "target-cpu"="x86-64" "target-features"="-sse,-sse2" }
