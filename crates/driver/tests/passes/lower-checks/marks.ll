; passes: lower-checks<bounds>
declare i1 @midge.checks.bounds() nounwind willreturn memory(none)
declare void @far()

; A question that no inlining has answered gets yes, and calls lose their marks.
define i1 @asks() {
  %checks = call i1 @midge.checks.bounds()
  ret i1 %checks
}

define void @marks_go() {
  call void @far() "midge.bounds"="inbounds"
  call void @far() "midge.bounds"="inherited"
  ret void
}
; expected:
; declare i1 @midge.checks.bounds() nounwind willreturn memory(none)
; declare void @far()
; define i1 @asks() {
;   ret i1 true
; }
; define void @marks_go() {
;   call void @far()
;   call void @far()
;   ret void
; }
