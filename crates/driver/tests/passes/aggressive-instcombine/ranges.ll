; passes: aggressive-instcombine,dce
define i1 @between(i4 %x) {
  %y = add i4 %x, 3
  %a = icmp sgt i4 %x, -3
  %b = icmp slt i4 %x, 5
  %result = select i1 %a, i1 %b, i1 false
  ret i1 %result
}
define i1 @outside(i4 %x) {
  %y = add i4 %x, 3
  %a = icmp ult i4 %x, 2
  %b = icmp ugt i4 %x, 9
  %result = or i1 %a, %b
  ret i1 %result
}
define i1 @neighbours(i4 %x) {
  %y = add i4 %x, 3
  %a = icmp eq i4 %x, -1
  %b = icmp eq i4 %x, 0
  %result = or i1 %a, %b
  ret i1 %result
}
define i1 @extended(i4 %x) {
  %y = add i4 %x, 3
  %a = icmp ult i4 %y, 5
  %b = icmp eq i4 %x, 2
  %result = or i1 %a, %b
  ret i1 %result
}
define i1 @either_case(i8 %c) {
  %from_upper = add i8 %c, -65
  %upper = icmp ult i8 %from_upper, 26
  %from_lower = add i8 %c, -97
  %lower = icmp ult i8 %from_lower, 26
  %result = or i1 %upper, %lower
  ret i1 %result
}
; These have two runs each.
define i1 @apart(i4 %x) {
  %y = add i4 %x, 3
  %a = icmp eq i4 %x, 1
  %b = icmp eq i4 %x, 4
  %result = or i1 %a, %b
  ret i1 %result
}
define i1 @hole(i4 %x) {
  %y = add i4 %x, 3
  %a = icmp ult i4 %x, 9
  %b = icmp ne i4 %x, 4
  %result = select i1 %a, i1 %b, i1 false
  ret i1 %result
}
; expected:
; define i1 @between(i4 %x) {
;   %1 = add i4 %x, 2
;   %result = icmp ult i4 %1, 7
;   ret i1 %result
; }
; define i1 @outside(i4 %x) {
;   %1 = add i4 %x, 6
;   %result = icmp ult i4 %1, -8
;   ret i1 %result
; }
; define i1 @neighbours(i4 %x) {
;   %1 = add i4 %x, 1
;   %result = icmp ult i4 %1, 2
;   ret i1 %result
; }
; define i1 @extended(i4 %x) {
;   %1 = add i4 %x, 3
;   %result = icmp ult i4 %1, 6
;   ret i1 %result
; }
; define i1 @either_case(i8 %c) {
;   %1 = and i8 %c, -33
;   %2 = add i8 %1, -65
;   %result = icmp ult i8 %2, 26
;   ret i1 %result
; }
; define i1 @apart(i4 %x) {
;   %a = icmp eq i4 %x, 1
;   %b = icmp eq i4 %x, 4
;   %result = or i1 %a, %b
;   ret i1 %result
; }
; define i1 @hole(i4 %x) {
;   %a = icmp ult i4 %x, -7
;   %b = icmp ne i4 %x, 4
;   %result = select i1 %a, i1 %b, i1 false
;   ret i1 %result
; }
