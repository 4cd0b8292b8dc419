; passes: if-conversion<idioms>
; std::max picks the address of the greater number.
define double @greater(ptr %a, ptr %b) {
entry:
  %x = load double, ptr %a
  %y = load double, ptr %b
  %less = fcmp olt double %x, %y
  br i1 %less, label %second, label %join
second:
  br label %join
join:
  %which = phi ptr [ %a, %entry ], [ %b, %second ]
  %result = load double, ptr %which
  ret double %result
}
; expected:
; define double @greater(ptr %a, ptr %b) {
; entry:
;   %x = load double, ptr %a, align 8
;   %y = load double, ptr %b, align 8
;   %less = fcmp olt double %x, %y
;   %which = select i1 %less, ptr %b, ptr %a
;   %result = load double, ptr %which, align 8
;   ret double %result
; }
