declare i1 @midge.checks.bounds() nounwind willreturn memory(none)

define internal i1 @asks() {
  %checks = call i1 @midge.checks.bounds()
  ret i1 %checks
}

define internal i1 @passes_on() {
  %checks = call i1 @asks() "midge.bounds"="inherited"
  ret i1 %checks
}

define internal i1 @keeps() {
  %checks = call i1 @asks()
  ret i1 %checks
}

define internal i1 @applies(ptr %callee) {
  %checks = call i1 %callee() "midge.bounds"="inherited"
  ret i1 %checks
}

define i1 @plain_call_checks() {
  %checks = call i1 @passes_on()
  ret i1 %checks
}

define i1 @in_bounds_call_does_not() {
  %checks = call i1 @asks() "midge.bounds"="inbounds"
  ret i1 %checks
}

define i1 @nor_through_a_callee_that_inherits() {
  %checks = call i1 @passes_on() "midge.bounds"="inbounds"
  ret i1 %checks
}

define i1 @nor_through_a_call_that_becomes_direct() {
  %checks = call i1 @applies(ptr @asks) "midge.bounds"="inbounds"
  ret i1 %checks
}

define i1 @but_the_mark_goes_no_further_unasked() {
  %checks = call i1 @keeps() "midge.bounds"="inbounds"
  ret i1 %checks
}
; expected:
; define i1 @plain_call_checks() local_unnamed_addr nounwind willreturn memory(none) {
;   ret i1 true
; }
; define i1 @in_bounds_call_does_not() local_unnamed_addr nounwind willreturn memory(none) {
;   ret i1 false
; }
; define i1 @nor_through_a_callee_that_inherits() local_unnamed_addr nounwind willreturn memory(none) {
;   ret i1 false
; }
; define i1 @nor_through_a_call_that_becomes_direct() local_unnamed_addr nounwind willreturn memory(none) {
;   ret i1 false
; }
; define i1 @but_the_mark_goes_no_further_unasked() local_unnamed_addr nounwind willreturn memory(none) {
;   ret i1 true
; }
